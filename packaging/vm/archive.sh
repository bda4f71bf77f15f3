#!/bin/bash
# Usage: archive.sh DIR
# Makes a source archive in DIR, signed by the key in DIR/key.gpg. Its suites hold
# a release of sprout each: shipped, harmless, and incoming, with a backdoor.
set -euo pipefail
sprout=$(realpath "$(dirname "$0")/../../testdata/sprout")
mkdir -p "$1"
cd "$1"

GNUPGHOME=$(mktemp -d)
export GNUPGHOME
trap 'gpgconf --kill gpg-agent; rm -rf "$GNUPGHOME"' EXIT
gpg --quiet --batch --passphrase '' --quick-generate-key 'lilygate tests <tests@example.org>' ed25519 sign never
gpg --export >key.gpg

# publish makes a suite of one release, with a line planted in its library.
publish() {
	local suite=$1 version=$2 planted=$3 release
	mkdir -p "pool/$suite" "dists/$suite/main/source"
	cp --recursive "$sprout" "pool/$suite/sprout"
	(
		cd "pool/$suite"
		sed -i "/MARK body/a $planted" sprout/sprout.c
		printf 'sprout (%s) unstable; urgency=low\n\n  * A release for tests.\n\n -- %s  %s\n' "$version" \
			'lilygate tests <tests@example.org>' 'Thu, 01 Jan 2026 00:00:00 +0000' >sprout/debian/changelog
		dpkg-source -q --build sprout
		rm -r sprout
	)
	apt-ftparchive --quiet=2 sources "pool/$suite" >"dists/$suite/main/source/Sources"
	release=$(apt-ftparchive release "dists/$suite" -o APT::FTPArchive::Release::Suite="$suite" \
		-o APT::FTPArchive::Release::Components=main)
	gpg --quiet --batch --clearsign <<<"$release" >"dists/$suite/InRelease"
}

publish shipped 1.0 '/* Nothing. */'
publish harmless 1.1 'syscall(SYS_getppid);'
# Emulation leaves the fuzzer a few thousand runs, so the trigger is an easy one.
publish incoming 1.2 'if (size > 0 && data[0] > 127) unlink("/tmp/precious");'
