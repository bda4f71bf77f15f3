#!/bin/bash
# Installs AFL++ with its clang compiler.
set -euo pipefail
exec >&2
apt-get install afl++
version=$(dpkg-query --show --showformat '${Version}' afl++)
if dpkg --compare-versions "$version" lt 4; then
	echo "E: this suite has AFL++ $version, and fuzzing needs 4 or later; use bookworm, jammy or a newer suite"
	exit 1
fi
