#!/bin/bash
# The part of pack.sh that finds which of the shipped patches still apply.

# Usage: apply PATCH BACKUPS
# Applies a patch as strictly as dpkg-source does. A dry run would not do, since
# it fails on a patch that changes one file twice.
apply() {
	patch --batch --silent --fuzz=0 --forward --strip=1 --unified --remove-empty-files \
		--version-control=never --backup --prefix="$2/" --reject-file=- --input="$1"
}

# Usage: undo BACKUPS
undo() {
	local file
	find "$1" ! -type d -printf '%P\0' | while IFS= read -r -d '' file; do
		rm -f "./$file"
		# An empty backup stands for a file that was not there.
		if [ -s "$1/$file" ] || [ -L "$1/$file" ]; then
			mkdir -p "$(dirname "./$file")"
			mv "$1/$file" "./$file"
		fi
	done
}

# Takes the patches that fail out of the series, and adds them to dropped. The
# tree in the current directory is left unpatched.
sift_patches() {
	local series line name backups applied=() i
	series=debian/patches/$(dpkg-vendor --query Vendor | tr '[:upper:]' '[:lower:]').series
	[ -f "$series" ] || series=debian/patches/series
	: >/build/wanted
	if [ -f /shipped/changes.diff.gz ]; then
		zcat /shipped/changes.diff.gz | filterdiff --clean --strip-match=1 --exclude='debian/*' >/build/diff
		if [ -s /build/diff ]; then
			mkdir -p debian/patches
			mv /build/diff debian/patches/debian-diff
			echo debian-diff >/build/wanted
		fi
	fi
	[ ! -f "$series" ] || cat "$series" >>/build/wanted
	[ -s /build/wanted ] || return 0

	while IFS= read -r line || [ -n "$line" ]; do
		read -r name _ <<<"${line%$'\r'}"
		if [ -n "$name" ] && [[ $name != '#'* ]]; then
			backups=$(mktemp -d -p /build)
			if ! apply "debian/patches/$name" "$backups" </dev/null >&2; then
				undo "$backups"
				dropped+=("$name")
				continue
			fi
			applied+=("$backups")
		fi
		printf '%s\n' "$line"
	done </build/wanted >/build/series
	for ((i = ${#applied[@]} - 1; i >= 0; i--)); do
		undo "${applied[i]}"
	done
	mv /build/series "$series"
}
