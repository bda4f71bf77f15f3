#!/bin/bash
# Usage: install.sh [GLOB...]
# Installs .debs from /debs, with their dependencies.
set -euo pipefail
exec >&2
# shellcheck source=internal/build/scripts/select.sh
. /lilygate/select.sh

apt-get install --allow-downgrades pkg-config "${debs[@]}"
# Where the suite holds the same version, apt may have taken the suite's file.
dpkg --force-unsafe-io --install "${debs[@]}"
