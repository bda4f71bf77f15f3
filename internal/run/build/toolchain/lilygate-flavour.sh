# shellcheck shell=bash disable=SC2034 # The script that sources this uses the variables.
# Takes the arguments of a lilygate-build.sh, and moves to a folder that is not kept.
# Sets $driver to what a C compiler needs for the driver in that flavour.
set -euo pipefail
shopt -s nullglob
flavour=$1 source=/lilygate/$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p /opt

driver=(-O1 -w -fPIC -pthread -I/lilygate /lilygate/lilygate-driver.c)
if [ "$flavour" = instrumented ]; then
	driver+=(-DFOR_AFL /lilygate/lilygate-afl.c /fuzzer/usr/lib/afl/afl-compiler-rt.o)
fi
