#!/bin/bash
# Usage: checkout.sh TARBALL DIR
# Unpacks a commit's tree, and applies Debian's patches if it has any.
set -euo pipefail
mkdir -p "$2"
cd "$2"
tar --extract --no-same-owner --file "$1"
if [ -f debian/control ] && [ -f debian/changelog ] && [ -s debian/patches/series ]; then
	dpkg-source --before-build .
fi
