#!/bin/bash
# Usage: build.sh FLAVOUR DSC JOBS [PROFILE...]
# Builds a source package, and leaves its .debs in /out.
set -euo pipefail
flavour=$1 dsc=$2 jobs=$3
shift 3
profiles=("$@")

export DEB_BUILD_OPTIONS="nocheck nostrip noautodbgsym parallel=$jobs"
export DPKG_DEB_COMPRESSOR_TYPE=gzip DPKG_DEB_COMPRESSOR_LEVEL=1
export HOME=/nonexistent USER=builder LOGNAME=builder
options=(--build=binary)
if [ "$flavour" = instrumented ]; then
	# Instrumentation adds symbols, and only the machine code is wanted.
	export DPKG_GENSYMBOLS_CHECK_LEVEL=0
	options=(--build=any) profiles+=(noudeb)
fi
export DEB_BUILD_PROFILES=${profiles[*]}

dpkg-source --no-check --extract "$dsc" /build/source
cd /build/source
dpkg-buildpackage --no-sign --no-pre-clean "${options[@]}"
shopt -s nullglob
cp --no-dereference /build/*.deb /build/*.udeb /out/
