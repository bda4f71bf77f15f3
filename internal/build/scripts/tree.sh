#!/bin/bash
# Usage: tree.sh DSC
# Unpacks a source package into /out, without quilt's copies of patched files.
set -euo pipefail
dpkg-source --no-check --no-copy --extract "$1" /out/tree
rm -rf /out/tree/.pc
