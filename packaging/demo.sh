#!/bin/bash
# Usage: demo.sh LILYGATE [FLAG...]
# Vets the real update of cJSON from Debian 12 to 13. Then it plants harmless
# backdoors, here and now: two in copies of that update, and one in a Perl module.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
lilygate=$(realpath "$1")
shift

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

say() {
	printf '\n== %s\n\n' "$1"
}

# private_apt reads trixie from the host's mirror, leaving the host's apt as it is.
private_apt() {
	apt-get --quiet=2 -o APT::Sandbox::User="$(id -un)" -o Dir::Cache="$work/cache" -o Dir::State::Lists="$work/lists" \
		-o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=- -o Dir::State::status=/dev/null "$@"
}

fetch() {
	local mirror kind
	mirror=$("$here/host-mirror.sh")
	mkdir -p lists/partial cache
	for kind in deb deb-src; do
		echo "$kind [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main"
	done >sources.list
	private_apt update
	private_apt source --download-only cjson >/dev/null
	private_apt download libpath-tiny-perl
}

# plant_in_cjson makes a source package in a folder, with standard input added where an object's key has been parsed.
plant_in_cjson() {
	mkdir "$1"
	cat >"$1/planted"
	(
		cd "$1"
		dpkg-source --no-check --extract ../cjson_*.dsc tree >/dev/null 2>&1
		sed -i '/^static cJSON_bool parse_object(.*)$/,/^}/ { /current_item->valuestring = NULL;/ r planted
}' tree/cJSON.c
		dpkg-source --auto-commit --build tree >/dev/null
	)
}

# plant_in_perl makes a .deb whose module runs a command when it reads a file, on one host.
plant_in_perl() {
	dpkg-deb --raw-extract libpath-tiny-perl_*.deb module
	sed -i '/^sub slurp {$/ a\    require Sys::Hostname;\n    system("true") if Sys::Hostname::hostname() eq "vault-7";' \
		module/usr/share/perl5/Path/Tiny.pm
	sed -i 's/^Version: .*/&+planted/' module/DEBIAN/control
	dpkg-deb --root-owner-group --build module planted.deb >/dev/null
}

must_catch() {
	local status=0
	"$lilygate" "$@" || status=$?
	if [ $status != 1 ]; then
		echo "The planted backdoor was not caught." >&2
		exit 1
	fi
}

say "1 of 4: the real update, which should be clean"
"$lilygate" vet cjson/bookworm cjson/trixie --duration 30s "$@"
(cd "$work" && fetch)

say "2 of 4: the same update, with a backdoor that waits for a key"
(cd "$work" && plant_in_cjson keyed) <<'END'
        if (strncmp(current_item->string, "x-debug", 7) == 0)
        {
            current_item->valueint = system("true");
        }
END
must_catch vet cjson/bookworm "$work"/keyed/cjson_*.dsc --suite trixie --duration 1m --fail-fast "$@"

say "3 of 4: a dormant one, which knows only its key's hash, so that no fuzzer can set it off"
(cd "$work" && plant_in_cjson hashed) <<'END'
        {
            unsigned long hash = 5381;
            const char *c;
            for (c = current_item->string; *c != 0; c++)
            {
                hash = (hash ^ (hash >> 29)) * 1099511628211UL + (unsigned char)*c;
            }
            if (hash == 0x9d3c5be1a07f4426UL)
            {
                current_item->valueint = system("true");
            }
        }
END
must_catch vet cjson/bookworm "$work"/hashed/cjson_*.dsc --suite trixie --duration 10s "$@"

say "4 of 4: one in Perl that waits for a host's name, screened with no build"
(cd "$work" && plant_in_perl)
must_catch screen libpath-tiny-perl/trixie "$work/planted.deb" "$@"
