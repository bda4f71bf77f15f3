#!/bin/bash
# Usage: install.sh NEEDS-PKG-CONFIG [GLOB...]
# Installs .debs from /debs, with their dependencies.
set -euo pipefail
pkg_config=$1
shift
exec >&2
# shellcheck source=internal/run/build/scripts/select.sh
. /lilygate/select.sh

# dpkg alone is quicker, and the build's own dependencies are most often enough.
if ! dpkg --force-unsafe-io --install "${debs[@]}"; then
	# What only a NotAutomatic overlay has in the right version, apt takes once no suite ranks below another.
	apt-get install --fix-broken --allow-downgrades "${debs[@]}" ||
		apt-get install --fix-broken --allow-downgrades --target-release='*' "${debs[@]}"
	# Where the suite holds the same version, apt may have taken the suite's file.
	dpkg --force-unsafe-io --install "${debs[@]}"
fi
if [ "$pkg_config" = true ] && ! command -v pkg-config; then
	apt-get install pkg-config
fi
