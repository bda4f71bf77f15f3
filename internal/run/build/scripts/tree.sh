#!/bin/bash
# Usage: tree.sh DSC|TARBALL [PROFILE...]
# Unpacks a source package into /out, without quilt's copies of patched files, and prints what it is built for.
set -euo pipefail
case $1 in
*.dsc)
	dpkg-source --no-check --no-copy --extract "$1" /out/tree >&2
	perl /lilygate/architectures.pl "$1" /out/tree "${@:2}"
	;;
*) bash /lilygate/checkout.sh "$1" /out/tree >&2 ;;
esac
rm -rf /out/tree/.pc
