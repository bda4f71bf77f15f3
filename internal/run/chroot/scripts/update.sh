#!/bin/bash
# Usage: update.sh SOURCE...
# Points apt at the given sources alone, and brings the system up to date.
set -euo pipefail
exec >&2

rm -rf /etc/apt/sources.list.d/* /etc/apt/preferences.d/* /etc/apt/preferences
printf '%s\n' "$@" >/etc/apt/sources.list
cat >/etc/apt/apt.conf.d/zz-lilygate <<'END'
APT::Get::Assume-Yes "true";
APT::Get::Always-Include-Phased-Updates "true";
APT::Install-Recommends "false";
APT::Keep-Downloaded-Packages "false";
Acquire::Languages "none";
// The depot sends nothing until it has the whole of a file, and has verified it.
Acquire::http::Timeout "3600";
Acquire::http::Proxy::127.0.0.1 "DIRECT";
Dpkg::Use-Pty "false";
Dpkg::Options { "--force-unsafe-io"; "--force-confnew"; };
END
# Launchpad builds with all that -proposed and -backports hold, though they are NotAutomatic.
printf 'Package: *\nPin: release o=Ubuntu\nPin-Priority: 500\n' >/etc/apt/preferences.d/launchpad

# No service starts when it is installed, and no manual page is indexed.
printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
chmod 755 /usr/sbin/policy-rc.d
if command -v debconf-set-selections >/dev/null; then
	echo 'man-db man-db/auto-update boolean false' | debconf-set-selections
fi

echo '127.0.0.1 localhost' >/etc/hosts
for account in builder:20000 runner:20001; do
	name=${account%:*} id=${account#*:}
	echo "$name:x:$id:$id::/tmp:/bin/sh" >>/etc/passwd
	echo "$name:x:$id:" >>/etc/group
done

apt-get update --error-on=any
apt-get dist-upgrade
apt-get install build-essential fakeroot
apt-cache gencaches
