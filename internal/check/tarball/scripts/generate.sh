#!/bin/bash
# Leaves in /out/tree what the autotools make of the files in /tag/tree.
set -euo pipefail
exec >&2
cp --archive /tag/tree /out/
cd /out/tree
if [ -f configure.ac ] || [ -f configure.in ]; then
	# What they have made before they fail still counts.
	autoreconf --force --install || true
fi
