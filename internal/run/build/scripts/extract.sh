#!/bin/bash
# Usage: extract.sh FLAVOUR [GLOB...]
# Extracts .debs into /out, and prints the path of each ELF file, ended by NUL.
set -euo pipefail
flavour=$1
shift
# shellcheck source=internal/run/build/scripts/select.sh
. /lilygate/select.sh

for deb in "${debs[@]}"; do
	dpkg-deb --extract "$deb" /out
done

# As a layer, a directory would hide the symbolic link that merges it into /usr.
cd /out
for dir in bin sbin lib lib64; do
	if [ -L "/$dir" ] && [ -d "$dir" ]; then
		mkdir -p usr
		cp --archive --link --force "$dir" usr/
		rm -r "$dir"
	fi
done

# Only the machine code is wanted, and these would undo the recipe's set-up.
[ "$flavour" = genuine ] || rm -rf etc var

find . -type f -size +1 -printf '/%P\0' | while IFS= read -r -d '' file; do
	if IFS= read -r -d '' -n 4 magic <".$file" && [ "$magic" = $'\177ELF' ]; then
		printf '%s\0' "$file"
	fi
done | tee /tmp/binaries

# Without this, the fuzzer would run blind and still find nothing wrong.
if [ "$flavour" = instrumented ] && [ -s /tmp/binaries ] && ! grep --recursive --quiet __afl_area_ptr .; then
	echo "no binary of the package is instrumented: only what gcc and g++ compile can be" >&2
	exit 1
fi
