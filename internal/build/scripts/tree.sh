#!/bin/bash
# Usage: tree.sh DSC|TARBALL
# Unpacks a source package into /out, without quilt's copies of patched files.
set -euo pipefail
case $1 in
*.dsc) dpkg-source --no-check --no-copy --extract "$1" /out/tree ;;
*) bash /lilygate/checkout.sh "$1" /out/tree ;;
esac
rm -rf /out/tree/.pc
