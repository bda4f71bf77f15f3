#!/bin/bash
# Usage: bootstrap.sh CODENAME SOURCE...
# Makes a minimal system for building in /image, with the host's programs.
set -euo pipefail
codename=$1
shift

if ! command -v mmdebstrap >/dev/null; then
	echo "mmdebstrap is missing; install the package of that name" >&2
	exit 1
fi
mkdir -p /etc/apt /etc/dpkg/dpkg.cfg.d /var/lib/dpkg
touch /var/lib/dpkg/status
echo 'root:x:0:0::/root:/bin/sh' >/etc/passwd
echo 'root:x:0:' >/etc/group

# /usr is merged in every suite, so that the layers of one can lie on another's.
# shellcheck disable=SC2016 # mmdebstrap gives the hook its argument.
mmdebstrap --mode=root --variant=buildd --format=directory --verbose \
	--dpkgopt=force-unsafe-io --aptopt='Acquire::http::Timeout "3600"' \
	--setup-hook='for dir in bin sbin lib lib64; do mkdir -p "$1/usr/$dir" && ln -s "usr/$dir" "$1/$dir"; done' \
	"$codename" /image "$@"
