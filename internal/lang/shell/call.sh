#!/bin/bash
# Usage: call.sh FILE CLASS FUNCTION PARAMETERS
# Marks lines as lines.sh does, and keeps a command that fails, or a variable that is not set, from ending the script.
set -o functrace
trap 'set +eu; [[ ! -e /dev/null/line/$LINENO${BASH_SOURCE[0]-} ]]' DEBUG
BASH_ARGV0=$1
readonly called_function=$3
# shellcheck disable=SC1090 # It is the package's.
. "$1" sample
[ -z "$called_function" ] || "$called_function" sample sample sample
