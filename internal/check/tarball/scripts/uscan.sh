#!/bin/bash
# Usage: uscan.sh check|download
# Prints uscan's report. After a download into /out, there follow the lines
# "version VERSION", and "archive SHA256 NAME" in the order of the watch file.
set -euo pipefail
mkdir /build/tree
cp --archive /shipped/debian /build/tree/
cd /build/tree

options=(--no-conf --safe --dehs --verbose --check-dirname-level=0 --timeout=60)
# --safe alone neither downloads nor checks a signature.
[ "$1" = check ] || options+=(--force-download --destdir=/out)
status=0
uscan "${options[@]}" 2>/build/log || status=$?
cat /build/log >&2
# Status 1 means both "nothing newer" and some failures, so only the report can tell.
printf '\nstatus %d\n' "$status"
[ "$1" = download ] || exit 0

# The report has neither the name of a download nor what oversionmangle made.
sed -n 's/^uscan info: New orig.tar.* (oversionmangled): /version /p' /build/log
cd /out
previous=
sed -n 's/^uscan info: Filename (filenamemangled) for downloaded file: //p' /build/log | while IFS= read -r name; do
	case $name in
	*.asc | *.gpg | *.pgp | *.sig | *.sign)
		# The signature of the archive before, or one that held its archive.
		name=${name%.*}
		[[ $previous != "$name"* ]] || continue
		;;
	esac
	previous=$name
	if [ -f "./$name" ]; then
		sum=$(sha256sum <"./$name")
		echo "archive ${sum%% *} $name"
	fi
done
