#!/bin/bash
# Usage: collect.sh any|all|binary|script KEEP-TREE
# Copies a build's .debs to /out.
set -euo pipefail
shopt -s nullglob
debs=(/build/*.deb /build/*.udeb)
# No more than these is uploaded from such a build, so no more can stand in for what the other has made.
[ "$1" != all ] || debs=(/build/*_all.deb /build/*_all.udeb)
cp --no-dereference --remove-destination "${debs[@]}" /out/
install -d -o sbuild -g sbuild /out/build
[ "$2" = false ] || cp --archive /build/source /out/build/
chmod 755 /out
