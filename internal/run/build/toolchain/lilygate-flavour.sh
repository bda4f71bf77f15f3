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

# Usage: compile FILE COMMAND...
# A generated call is a guess. So the lines of FILE that end in "optional" are left out, if the compiler refuses them.
compile() {
	local file=$1 line before
	shift
	for _ in 1 2 3 4; do
		"$@" 2>&1 | tee "$work/said" && return
		before=$(cksum <"$file")
		while read -r line; do
			sed -i "${line#*:}s/.* optional\$//" "$file"
		done < <(grep -o "${file##*/}:[0-9]*" "$work/said")
		[ "$before" != "$(cksum <"$file")" ] || break
	done
	return 1
}
