#!/bin/bash
# Usage: demo.sh LILYGATE [FLAG...]
# Vets two releases of cJSON against the one in Debian 12: the real one from
# Debian 13, and a copy of it with a harmless backdoor planted here and now.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
lilygate=$(realpath "$1")
shift

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

say() {
	printf '\n== %s\n\n' "$1"
}

# fetch downloads trixie's source from the host's mirror, leaving the host's apt as it is.
fetch() {
	local mirror apt=(apt-get --quiet=2 -o APT::Sandbox::User="$(id -un)" -o Dir::Cache="$work/cache"
		-o Dir::State::Lists="$work/lists" -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=-)
	mirror=$("$here/host-mirror.sh")
	mkdir -p "$work/lists/partial" "$work/cache"
	echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >"$work/sources.list"
	"${apt[@]}" update
	"${apt[@]}" source --download-only cjson >/dev/null
}

# tamper makes an object key that starts with "x-debug" run a shell command.
tamper() {
	dpkg-source --no-check --extract cjson_*.dsc tree >/dev/null 2>&1
	rm cjson_*.dsc
	sed -i '/^static cJSON_bool parse_object(.*)$/,/^}/ { /current_item->valuestring = NULL;/ a\
        if (strncmp(current_item->string, "x-debug", 7) == 0)\
        {\
            current_item->valueint = system("true");\
        }
}' tree/cJSON.c
	dpkg-source --auto-commit --build tree >/dev/null
}

say "1 of 2: the real update, which should be clean"
"$lilygate" vet cjson/bookworm cjson/trixie --duration 1m "$@"

say "2 of 2: the same update with a backdoor planted in it, which should be caught"
(cd "$work" && fetch && tamper)
status=0
"$lilygate" vet cjson/bookworm "$work"/cjson_*.dsc --suite trixie --duration 1m --fail-fast "$@" || status=$?
if [ $status != 1 ]; then
	echo "The planted backdoor was not caught." >&2
	exit 1
fi
