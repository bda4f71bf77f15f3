#!/bin/bash
# Unpacks an sbuild tarball into /image. A sandbox cannot make device nodes,
# and brings its own.
set -euo pipefail
tar --extract --file=/lilygate/chroot.tar --directory=/image --numeric-owner \
	--anchored --exclude='./dev/*' --exclude='dev/*'
if [ ! -x /image/usr/bin/apt-get ]; then
	echo "the tarball has no usr/bin/apt-get at its top; make one with mmdebstrap --variant=buildd" >&2
	exit 1
fi
