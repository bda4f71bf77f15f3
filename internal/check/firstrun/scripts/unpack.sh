#!/bin/bash
# Usage: unpack.sh [PACKAGE...]
# Puts the files of .debs in /debs in place though apt would not, with as many of their dependencies as can be had.
set -euo pipefail
exec >&2
debs=() own=' ' needs=()
for deb in /debs/*; do
	[ -f "$deb" ] || continue
	name=$(dpkg-deb --field "$deb" Package)
	own+="$name "
	if [[ $# = 0 || " $* " == *" $name "* ]]; then
		debs+=("$deb")
	fi
done

# The version that a package asks for may be another suite's.
while read -r first alternatives; do
	[[ -z $first || $own == *" ${first%:*} "* ]] || needs+=("$first $alternatives")
done < <(for deb in "${debs[@]}"; do
	dpkg-deb --field "$deb" Pre-Depends
	dpkg-deb --field "$deb" Depends
done | tr ',' '\n' | sed 's/([^)]*)//g; s/^ *//; s/ *$//' | sort -u)
bash /lilygate/satisfy.sh "${needs[@]}"

for deb in "${debs[@]}"; do
	dpkg-deb --fsys-tarfile "$deb" | tar --extract --keep-directory-symlink --no-overwrite-dir --directory /
done
ldconfig || true
