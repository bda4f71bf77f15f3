#!/bin/bash
# Usage: furnish.sh PACKAGE...
# Installs those of some packages that the suite has.
set -euo pipefail
exec >&2
mapfile -t offered < <(apt-cache show --no-all-versions -- "$@" | sed -n 's/^Package: //p')
apt-get install -- "${offered[@]}"
