#!/bin/bash
# Usage: pack.sh SOURCE EPOCH: UPSTREAM REVISION ARCHIVE [COMPONENT ARCHIVE]...
# Makes a source package in /out of archives in /download and /shipped/debian.
# Prints "version VERSION", "dropped PATCH" and "file SHA256 SIZE NAME" lines.
set -euo pipefail
shopt -s nullglob dotglob
source=$1 epoch=$2 upstream=$3 revision=$4 main=$5
shift 5
exec 3>&1 >&2
umask 022
# Nothing may depend on the clock, or one tarball would give many packages.
date='Wed, 01 Jan 2025 00:00:00 +0000'
tree=/build/tree
# shellcheck source=internal/check/tarball/scripts/orig.sh
. /lilygate/orig.sh
# shellcheck source=internal/check/tarball/scripts/patches.sh
. /lilygate/patches.sh

suffix=$(repack_suffix)
make_orig "$main" "" "$tree"
[ -z "$repacked" ] || [[ $upstream == *"$suffix" ]] || upstream+=$suffix
mv "$orig" "/out/${source}_$upstream.orig.tar.${orig##*.}"
while [ $# -gt 0 ]; do
	make_orig "$2" "$1" "$tree/$1"
	mv "$orig" "/out/${source}_$upstream.orig-$1.tar.${orig##*.}"
	shift 2
done

cd "$tree"
rm -rf debian .pc
cp --archive /shipped/debian .
mkdir -p debian/source
# Whatever the shipped format was, this one takes any tarball and any debian/.
rm -f debian/source/{format,options,local-options}
echo '3.0 (quilt)' >debian/source/format
dropped=()
sift_patches

version=$epoch$upstream-$revision
{
	printf '%s (%s) UNRELEASED; urgency=medium\n\n' "$source" "$version"
	echo '  * New upstream release, packed by lilygate for vetting only.'
	for name in "${dropped[@]}"; do
		echo "  * Drop $name, which no longer applies."
		echo "dropped $name" >&3
	done
	printf '\n -- lilygate <lilygate@localhost>  %s\n\n' "$date"
	cat debian/changelog
} >/build/changelog
mv /build/changelog debian/changelog

# This outranks any -c that the rules give. At the end, it moves no other line.
printf '\n# Added by lilygate: the symbols files are of the release before.\n%s\n' \
	'override export DPKG_GENSYMBOLS_CHECK_LEVEL := 0' >>debian/rules

find debian -exec touch --no-dereference --date="$date" {} +
cd /out
SOURCE_DATE_EPOCH=$(date --date="$date" +%s) dpkg-source --compression=gzip --include-binaries --build "$tree"

echo "version $version" >&3
for file in *; do
	sum=$(sha256sum <"$file")
	echo "file ${sum%% *} $(stat --format=%s "$file") $file" >&3
done
