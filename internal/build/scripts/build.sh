#!/bin/bash
# Usage: build.sh FLAVOUR JOBS any|binary|script [PROFILE...]
# Builds the source tree, and leaves its .debs beside it.
set -euo pipefail
flavour=$1 jobs=$2 type=$3
shift 3
profiles=("$@")

export DEB_BUILD_OPTIONS="nocheck nostrip noautodbgsym parallel=$jobs"
export DPKG_DEB_COMPRESSOR_TYPE=gzip DPKG_DEB_COMPRESSOR_LEVEL=1
export HOME=/nonexistent USER=builder LOGNAME=builder
if [ "$flavour" != genuine ]; then
	# Only the machine code is wanted.
	type=${type/binary/any} profiles+=(noudeb)
	# A build runs some of what it makes, and must not stop at a sanitizer's word.
	export ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0:halt_on_error=0
fi
export DEB_BUILD_PROFILES=${profiles[*]}

cd /build/source
TIMEFORMAT='lilygate: the build took %0U+%0S s of CPU'
if [ "$type" = script ]; then
	time bash /lilygate/trimmed.sh "$flavour" "$jobs"
else
	time dpkg-buildpackage --no-sign --no-pre-clean --build="$type"
fi
