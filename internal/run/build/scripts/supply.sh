#!/bin/bash
# Makes apt take the .debs in /lilygate and /debs before any of the suite's,
# whatever their versions, and puts them in the place of those that are installed.
set -euo pipefail
shopt -s nullglob
exec >&2

mkdir -p /var/lib/lilygate
cd /var/lib/lilygate
n=0
for deb in /lilygate/*.deb /debs/*/*.deb; do
	cp --no-dereference "$deb" "$((n += 1)).deb"
done
dpkg-scanpackages . >Packages

# Of two files with one version, apt takes the one from its first source.
sed -i '1i deb [trusted=yes] file:/var/lib/lilygate ./' /etc/apt/sources.list
printf 'Package: *\nPin: origin ""\nPin-Priority: 1001\n' >/etc/apt/preferences.d/lilygate
apt-get update --error-on=any

replaced=()
while read -r name; do
	# shellcheck disable=SC2016 # The field is dpkg-query's.
	if [ "$(dpkg-query --show --showformat='${db:Status-Status}' "$name" 2>/dev/null)" = installed ]; then
		replaced+=("$name")
	fi
done < <(sed -n 's/^Package: //p' Packages)
apt-get install --reinstall --allow-downgrades --no-remove "${replaced[@]}"
