#!/bin/bash
# Usage: packaging.sh DSC
# Leaves a source package's debian/ in /out, and prints "watch" if it has one.
set -euo pipefail
dpkg-source --no-check --no-copy --skip-patches --extract "$1" /build/tree >&2
[ -f /build/tree/debian/watch ] || exit 0

cp --archive /build/tree/debian/. /out/debian
# Format 1.0 keeps changes to upstream's files in its diff, and nowhere else.
for diff in /lilygate/*.diff.gz; do
	[ ! -f "$diff" ] || cp "$diff" /out/changes.diff.gz
done
echo watch
