#!/bin/bash
# Usage: warm.sh before|after
# Takes over an earlier build's compiler cache, and leaves in /out as much as this one used.
set -euo pipefail
if [ "$1" = before ]; then
	mkdir /build/ccache
	[ ! -d /earlier/build/ccache ] || cp --recursive /earlier/build/ccache /build/
	find /build/ccache -type f -exec touch --no-dereference --date=@0 {} +
else
	find /build/ccache -type f ! -newermt @0 -delete
	mkdir -p /out/build
	cp --recursive /build/ccache /out/build/
fi
