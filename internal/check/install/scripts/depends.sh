#!/bin/bash
# Usage: depends.sh OWN-PACKAGE...
# Installs what the stanza in stand-in depends on, and prints each relation that cannot be met.
# apt is kept from the suite's copies of the source's own packages, whose scripts would run unwatched.
set -uo pipefail
exec 3>&1 >&2

printf 'Package: %s\nPin: version *\nPin-Priority: -1\n' "$*" >/etc/apt/preferences.d/own
mkdir -p /tmp/stand-in/DEBIAN

# Usage: install_stand_in SED-SCRIPT
install_stand_in() {
	sed "$1" /lilygate/stand-in >/tmp/stand-in/DEBIAN/control &&
		dpkg-deb -Znone --build /tmp/stand-in /tmp/stand-in.deb &&
		apt-get install /tmp/stand-in.deb
}

if ! install_stand_in ''; then
	# What failed to be configured would stop apt. Each relation is then tried alone.
	dpkg --force-all --configure --pending
	dpkg-query --show --showformat '${db:Status-Status} ${binary:Package}\n' |
		sed -nE 's/^(half-\S+|unpacked) //p' | xargs --no-run-if-empty dpkg --force-all --purge
	install_stand_in '/^Depends:/d'
	sed -n 's/^Depends: //p' /lilygate/stand-in | tr , '\n' | while read -r relation; do
		apt-get satisfy --no-remove -- "$relation" </dev/null || echo "$relation" >&3
	done
fi
dpkg --force-all --purge lilygate-stand-in
rm /etc/apt/preferences.d/own
