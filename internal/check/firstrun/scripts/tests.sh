#!/bin/bash
# Usage: tests.sh PACKAGE...
# Copies the source tree in /old/tree to /srv/ci/source, writes each of its tests to /srv/ci/tests as a
# script, and installs what they need. The packages that are under test stay as they are.
set -euo pipefail
exec >&2
mkdir -p /srv/ci/tests
cp --archive /old/tree /srv/ci/source
cp /lilygate/test.sh /srv/ci
cd /srv/ci/source
apt-mark hold "$@" || true

# autodep8 prints the package's own tests too.
if [ ! -f debian/tests/control ] || grep -q autopkgtest-pkg- debian/control; then
	bash /lilygate/satisfy.sh autodep8
fi
autodep8 >/tmp/control || cp debian/tests/control /tmp/control || : >/tmp/control
perl /lilygate/tests.pl /tmp/control "$@" >/tmp/needs || true
mapfile -t needs </tmp/needs
bash /lilygate/satisfy.sh "${needs[@]}"
chmod -R a+rX,u+wx .
chown -R 1000:1000 .
