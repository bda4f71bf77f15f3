#!/bin/bash
# Usage: collect.sh KEEP-TREE
# Copies a build's .debs to /out.
set -euo pipefail
shopt -s nullglob
cp --no-dereference /build/*.deb /build/*.udeb /out/
if [ "$1" = true ]; then
	mkdir /out/build
	cp --archive /build/source /out/build/
fi
