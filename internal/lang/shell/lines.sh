# shellcheck shell=bash
# Marks each command as it is about to run. The tracer passes over those of files that have not changed.
set -o functrace
trap '[[ ! -e /dev/null/line/$LINENO${BASH_SOURCE[0]-} ]]' DEBUG
