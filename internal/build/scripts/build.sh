#!/bin/bash
# Usage: build.sh FLAVOUR DSC JOBS any|binary [PROFILE...]
# Builds a source package, and leaves its .debs in /out.
set -euo pipefail
flavour=$1 dsc=$2 jobs=$3 type=$4
shift 4
profiles=("$@")

export DEB_BUILD_OPTIONS="nocheck nostrip noautodbgsym parallel=$jobs"
export DPKG_DEB_COMPRESSOR_TYPE=gzip DPKG_DEB_COMPRESSOR_LEVEL=1
export HOME=/nonexistent USER=builder LOGNAME=builder
if [ "$flavour" = instrumented ]; then
	# Instrumentation adds symbols, and only the machine code is wanted.
	export DPKG_GENSYMBOLS_CHECK_LEVEL=0
	type=any profiles+=(noudeb)
fi
export DEB_BUILD_PROFILES=${profiles[*]}

dpkg-source --no-check --extract "$dsc" /build/source
cd /build/source
dpkg-buildpackage --no-sign --no-pre-clean --build="$type"
shopt -s nullglob
cp --no-dereference /build/*.deb /build/*.udeb /out/
