#!/bin/bash
# Prints a paragraph of debian/copyright for each module under vendor, from the
# licence files that came with it.
set -euo pipefail
shopt -s inherit_errexit

indent() {
	sed -e 's/[[:space:]]*$//' -e 's/^$/./' -e 's/^/ /' | awk 1 # A licence may lack its last newline.
}

# names prints Debian's short name for each licence in a file.
names() {
	local text found=()
	text=$(tr -s '[:space:]>' ' ' <"$1")
	[[ $text != *'Apache License'*'Version 2.0'* ]] || found+=(Apache-2.0)
	[[ $text != *'Mozilla Public License'*[Vv]'ersion 2.0'* ]] || found+=(MPL-2.0)
	[[ $text != *'Permission is hereby granted, free of charge'* ]] || found+=(Expat)
	[[ $text != *'Permission to use, copy, modify, and'*'for any purpose'* ]] || found+=(ISC)
	[[ $text != *'free and unencumbered software released into the public domain'* ]] || found+=(Unlicense)
	case $text in
	*'Redistribution and use in source'*'endorse or promote'*) found+=(BSD-3-clause) ;;
	*'Redistribution and use in source'*) found+=(BSD-2-clause) ;;
	esac
	if [ ${#found[@]} = 0 ]; then
		echo "$1: an unknown licence; read it, and if lilygate may ship with it, name it in $0" >&2
		return 1
	fi
	printf '%s\n' "${found[@]}"
}

# Policy wants a reference to these two, and not their text.
without_common_licences() {
	sed --separate -E -e '/^\s*Apache License\s*$/,/limitations under the License/d' \
		-e '/^Mozilla Public License,? [Vv]ersion 2.0/,$d' "$@"
}

paragraph() {
	local module=$1 files notices file licences licence holders
	mapfile -t files < <(find "vendor/$module" -type f -iregex '.*/\(\(un\)?licen[cs]e\|copying\)[^/]*' ! -name '*.go' | sort)
	mapfile -t notices < <(find "vendor/$module" -type f -iname 'notice*' ! -name '*.go' | sort)
	if [ ${#files[@]} = 0 ]; then
		echo "$module has no licence file, so lilygate cannot ship with it" >&2
		return 1
	fi
	licences=$(for file in "${files[@]}"; do names "$file"; done | sort -u)
	holders=$(sed -En 's/^[[:space:]>]*Copyright:? (\([cC]\) |© )?(.*[0-9]{4}.*)/\2/p' "${files[@]}" "${notices[@]}" | sort -u)

	printf '\nFiles: vendor/%s/*\nCopyright:\n' "$module"
	indent <<<"${holders:-The authors of $module}"
	echo "License: ${licences//$'\n'/ and }"
	for licence in $licences; do
		if [ -e "/usr/share/common-licenses/$licence" ]; then
			printf ' On Debian systems, see /usr/share/common-licenses/%s.\n .\n' "$licence"
		fi
	done
	without_common_licences "${files[@]}" "${notices[@]}" | indent
}

# A module that lends no package is listed, and not copied.
awk '$1 == "#" { module = $2 } !/^#/ && module { print module; module = "" }' vendor/modules.txt | while read -r module; do
	paragraph "$module"
done
