#!/bin/bash
# The part of pack.sh that does what uscan --safe leaves out.
# shellcheck disable=SC2034,SC2154 # Variables are shared with pack.sh.

# Prints what the watch file adds to the version of a repacked tarball.
repack_suffix() {
	sed -nE '/^\s*#/d; s/.*repack-?suffix\s*[=:]\s*([+~.[:alnum:]]+).*/\1/I; T; p; q' /shipped/debian/watch
}

# Usage: make_orig ARCHIVE COMPONENT DIRECTORY
# Makes a tarball without debian/copyright's Files-Excluded, and unpacks it as
# DIRECTORY. Sets orig to its path, and repacked if it is not upstream's own.
make_orig() {
	local archive=/download/$1 work options made top
	work=$(mktemp -d -p /build)
	mkdir "$work/orig" "$work/files"
	options=(--package "$source" --version "$upstream" --copy --compression gzip --directory "$work/orig")
	[ -z "$2" ] || options+=(--component "$2")
	[ ! -f /shipped/debian/copyright ] || options+=(--copyright-file /shipped/debian/copyright)
	(cd "$work" && mk-origtargz "${options[@]}" "$archive")
	made=("$work"/orig/*.orig*.tar.*)
	orig=${made[0]}
	repacked=
	cmp --silent "$archive" "$orig" || repacked=yes

	tar --extract --no-same-owner --file="$orig" --directory="$work/files"
	chmod -R u+rwX "$work/files"
	top=("$work"/files/*)
	if [[ $(file --brief --uncompress "$archive") != *'tar archive'* ]]; then
		# Made from a zip file, with the clock's dates and in the disk's order.
		tar --create --sort=name --mtime="$date" --owner=0 --group=0 --numeric-owner --directory="$work/files" \
			-- "${top[@]##*/}" | gzip --no-name >"$work/sorted.gz"
		orig=$work/sorted.gz
	fi
	rm -rf "$3"
	if [ ${#top[@]} -eq 1 ] && [ -d "${top[0]}" ] && [ ! -L "${top[0]}" ]; then
		mv "${top[0]}" "$3"
	else
		mv "$work/files" "$3"
	fi
}
