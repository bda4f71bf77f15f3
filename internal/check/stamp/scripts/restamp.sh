#!/bin/bash
# Usage: restamp.sh DSC [FILE...]
# Prints a tarball of a source tree in which the Nth FILE is /lilygate/stamped-N.
set -euo pipefail
dpkg-source --no-check --no-copy --extract "$1" /tmp/tree >&2
shift

cd /tmp/tree
n=0
for file; do
	# make must find the same files out of date as it would have.
	touch --reference "./$file" /tmp/time
	cat "/lilygate/stamped-$n" >"./$file"
	touch --reference /tmp/time "./$file"
	n=$((n + 1))
done
tar --create --format=posix --directory /tmp tree | gzip --fast
