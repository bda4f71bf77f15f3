#!/bin/bash
# Usage: cycle.sh bare|older|life|upgrade [PACKAGE=DEB|--]...
# Has dpkg call maintainer scripts as it does for users. The packages before a -- are configured before the rest.
#   bare     only makes the system ready
#   older    does that, and installs
#   life     installs, fires the triggers, reconfigures, reinstalls, removes and purges
#   upgrade  installs
# It goes on whatever fails, and fails in the end if dpkg did.
set -uo pipefail
exec >&2
step=$1
shift
words=("$@") status=0 names=()
declare -A deb_of
for word; do
	[ "$word" = -- ] || { names+=("${word%%=*}") && deb_of[${word%%=*}]=${word#*=}; }
done
# systemctl then does what it can without systemd, and passes over the rest.
export HOME=/root SYSTEMD_OFFLINE=1

# Runs a command, and gives what it leaves running the time to end, or to be noticed.
turn() {
	"$@" || status=1
	for _ in {1..35}; do
		kill -0 -1 2>/dev/null || break
		sleep 0.1
	done
}

dpkg_() {
	turn dpkg --force-{unsafe-io,depends,conflicts,breaks,overwrite,downgrade,confnew} "$@"
}

installed_version() {
	dpkg-query --show --showformat '${db:Status-Status} ${Version}\n' -- "$1" 2>/dev/null | sed -n 's/^installed //p'
}

# The tracer knows how the script ended. debconf itself fails too if that is killed while it waits for an answer.
# shellcheck disable=SC2317 # by_hand calls it.
with_debconf() {
	/usr/share/debconf/frontend "$@" || true
}

# Usage: by_hand PACKAGE SCRIPT ARGUMENT...
by_hand() {
	local file=/var/cache/control/$1.$2 frontend=()
	[ -e "$file" ] || return 0
	[ "$2" != config ] || frontend=(with_debconf)
	DPKG_MAINTSCRIPT_PACKAGE=$1 DPKG_MAINTSCRIPT_NAME=$2 DPKG_MAINTSCRIPT_ARCH=$(dpkg-deb --field "${deb_of[$1]}" Architecture) \
	DPKG_MAINTSCRIPT_PACKAGE_REFCOUNT=1 DPKG_ADMINDIR=/var/lib/dpkg DPKG_ROOT='' turn "${frontend[@]}" "$file" "${@:3}"
}

extract_control() {
	local name file
	mkdir -p /var/cache/control
	for name in "${names[@]}"; do
		dpkg-deb --control "${deb_of[$name]}" "/var/cache/control/$name" || status=1
		for file in "/var/cache/control/$name"/*; do
			mv "$file" "/var/cache/control/$name.${file##*/}"
		done
		rmdir "/var/cache/control/$name"
	done
}

# apt runs the config scripts before anything is unpacked.
preconfigure() {
	local name
	for name in "${names[@]}"; do
		[ ! -e "/var/cache/control/$name.config" ] || by_hand "$name" config configure "$(installed_version "$name")"
	done
}

install_all() {
	local word wave=()
	for word in "${words[@]}" --; do
		if [ "$word" != -- ]; then
			[ -z "${deb_of[${word%%=*}]:-}" ] || wave+=("${word#*=}")
		elif [ ${#wave[@]} != 0 ]; then
			dpkg_ "$@" --install "${wave[@]}"
			wave=()
		fi
	done
}

# The system may not run on an older version of its own parts. dpkg is then only told that it has that.
spare_system() {
	local name present older
	for name in "${names[@]}"; do
		present=$(installed_version "$name")
		[ -n "$present" ] || continue
		older=$(dpkg-deb --field "${deb_of[$name]}" Version)
		if dpkg --compare-versions "$present" gt "$older"; then
			name=$name older=$older perl -00 -i -pe 's/^Version: .*/Version: $ENV{older}/m if /^Package: \Q$ENV{name}\E$/m' /var/lib/dpkg/status
			unset "deb_of[$name]"
		fi
	done
}

fire_triggers() {
	local name kind trigger fired=()
	for name in "${names[@]}"; do
		[ -e "/var/cache/control/$name.triggers" ] || continue
		while read -r kind trigger _ || [ -n "$kind" ]; do
			[[ $kind != interest* ]] || { dpkg-trigger --by-package dpkg --no-await -- "$trigger" && fired+=("$name"); }
		done <"/var/cache/control/$name.triggers"
	done
	[ ${#fired[@]} = 0 ] || dpkg_ --triggers-only --pending
}

life() {
	local name guests=() residents=()
	for name in "${names[@]}"; do
		if [ -n "$(installed_version "$name")" ]; then residents+=("$name"); else guests+=("$name"); fi
	done
	preconfigure
	install_all
	fire_triggers
	for name in "${names[@]}"; do
		by_hand "$name" config reconfigure "$(installed_version "$name")"
	done
	install_all --no-triggers
	if [ ${#guests[@]} != 0 ]; then
		dpkg_ --no-triggers --force-remove-{essential,protected} --remove "${guests[@]}"
		dpkg_ --no-triggers --force-remove-{essential,protected} --purge "${guests[@]}"
	fi
	# What the system had already can be neither installed afresh nor removed.
	for name in "${residents[@]}"; do
		by_hand "$name" preinst install
		by_hand "$name" postinst configure ''
		by_hand "$name" prerm remove
		by_hand "$name" postrm remove
		by_hand "$name" postrm purge
	done
}

case $step in
bare | older)
	# shellcheck source=internal/check/install/scripts/decoys.sh
	. /lilygate/decoys.sh
	spare_system
	install_all --no-triggers
	;;
life)
	extract_control
	life
	;;
upgrade)
	extract_control
	preconfigure
	install_all --no-triggers
	;;
esac
exit $status
