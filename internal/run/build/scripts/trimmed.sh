#!/bin/bash
# Usage: trimmed.sh FLAVOUR JOBS
# Runs a recipe's build script in the source tree, and packs what it installs as a
# .deb. Its own prefix keeps a cut-down library away from the system's programs.
set -euo pipefail
export PREFIX=/opt/trimmed DESTDIR=/build/installed MAKEFLAGS=-j$2 CFLAGS=-O1
# Not optimizing takes a third of the time, and only the fuzzer's build must be fast.
[ "$1" = instrumented ] || CFLAGS=-O0
export CXXFLAGS=$CFLAGS
bash -euo pipefail /lilygate/recipe-build

mkdir -p "$DESTDIR/DEBIAN"
cat >"$DESTDIR/DEBIAN/control" <<END
Package: lilygate-trimmed
Version: 1
Architecture: $(dpkg --print-architecture)
Maintainer: lilygate
Description: what a recipe's build script installs
END
dpkg-deb --root-owner-group --build "$DESTDIR" /build/trimmed.deb
