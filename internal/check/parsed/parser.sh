#!/bin/bash
# Usage: parser.sh install PACKAGE...
#        parser.sh set-up FOLDER SETUP SCRIPT...
set -euo pipefail
exec >&2

if [ "$1" = install ]; then
	exec apt-get install --no-remove "${@:2}"
fi
cd "$(dirname "$0")"
install -D --mode=644 --target-directory="$2" "${@:4}"
cd "$2"
[ -z "$3" ] || bash "$3"
