#!/bin/bash
# Usage: build.sh FLAVOUR JOBS LENIENT any|all|binary|script [PROFILE...]
# Builds the source tree with sbuild's command and environment, and leaves its .debs beside it.
set -euo pipefail
flavour=$1 jobs=$2 lenient=$3 type=$4
shift 4
profiles=("$@")

cd /build/source
unset DEBIAN_FRONTEND OLDPWD
export HOME=/sbuild-nonexistent USER=sbuild LOGNAME=sbuild SHELL=/bin/sh
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/usr/games
export DEB_BUILD_OPTIONS="parallel=$jobs"
if [ "$lenient" = true ]; then
	DEB_BUILD_OPTIONS="nocheck nostrip noautodbgsym $DEB_BUILD_OPTIONS"
elif grep --quiet --no-messages 'nocheck\|/cdbs/' debian/rules; then
	echo 'lilygate: the build may run tests'
fi
if [ "$flavour" != genuine ]; then
	# No target runs the installer's packages.
	profiles+=(noudeb)
	# A build runs some of what it makes, and must not stop at a sanitizer's word.
	export ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0:halt_on_error=0
fi
[ ${#profiles[@]} = 0 ] || export DEB_BUILD_PROFILES=${profiles[*]}

TIMEFORMAT='lilygate: the build took %0U+%0S s of CPU'
if [ "$type" = script ]; then
	time bash /lilygate/trimmed.sh "$flavour" "$jobs"
	exit
fi
options=(-us -uc -rfakeroot)
if dpkg --compare-versions "$(dpkg-query --show --showformat="\${Version}" dpkg-dev)" ge 1.20.0; then
	options+=(--sanitize-env)
fi
case $type in
any) options+=(-B) ;;
all) options+=(-A) ;;
binary) options+=(-b) ;;
esac
chmod --recursive g-s,go+rX,go-w .
time dpkg-buildpackage "${options[@]}"
