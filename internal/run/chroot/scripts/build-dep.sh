#!/bin/bash
# Usage: build-dep.sh first|any [PACKAGE=VERSION|PACKAGE-...]
# Installs what relations.dsc asks for, after making the changes that a solver chose.
set -euo pipefail
exec >&2
perl /lilygate/relations.pl "$1" >/tmp/relations.dsc
shift
[ $# = 0 ] || apt-get install --allow-downgrades -- "$@"
apt-get build-dep /tmp/relations.dsc
