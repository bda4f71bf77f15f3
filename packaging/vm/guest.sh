#!/bin/bash
# Runs in the guest that run.sh boots, from /srv, and follows the package from
# its installation to its purge.
set -Eeuo pipefail
cd /srv
export SYSTEMD_PAGER='' SYSTEMD_COLORS=0
config=/etc/lilygate/lilygate.toml
state=/var/lib/lilygate

# A command substitution inherits the trap, and must not capture its words.
trap '((BASH_SUBSHELL)) || { echo "== FAILED at line $LINENO: $BASH_COMMAND"; journalctl --unit=lilygate --lines=60; }' ERR

say() {
	printf '\n== %s (%d s)\n' "$1" $SECONDS
}

property() {
	systemctl show --value --property="$1" lilygate.service
}

# like_the_service runs a command under the shipped unit's user, cgroup and hardening.
like_the_service() {
	local settings
	mapfile -t settings < <(sed -n '/^User=/,/^\[Install\]/ s/^[A-Z]/--property=&/p' "$(property FragmentPath)")
	systemd-run --quiet --wait --collect --pipe --same-dir "${settings[@]}" "$@" </dev/null 2>&1 | cat
}

# await prints sprout's journal entries that a jq condition selects, once there is one.
await() {
	local pid
	pid=$(property MainPID)
	until journalctl --unit=lilygate SOURCE=sprout --output=json | jq --compact-output "select($1)" | grep .; do
		[ -d "/proc/$pid" ] || return 1
		sleep 5
	done
}

stop_cleanly() {
	[ "$(property NRestarts)" = 0 ]
	systemctl stop lilygate.socket lilygate.service
	[ "$(property Result)" = success ]
	[ -z "$(ls -A $state/sandbox/scratch)" ]
}

say "Installing"
echo 'deb file:///srv/mirror bookworm main' >/etc/apt/sources.list
mkdir cache
mount /dev/vdb cache
# The cached chroots are of use only under the ids that made them. Another
# user's range, which ends just there, leaves those as the next free ones.
IFS=- read -r _ subuid subgid < <(basename cache/sandbox/layers-*)
umount cache
echo "nobody:$((subuid - 65536)):65536" >/etc/subuid
echo "nobody:$((subgid - 65536)):65536" >/etc/subgid
dpkg --install lilygate.deb
grep -x "lilygate:$subuid:65536" /etc/subuid
grep -x "lilygate:$subgid:65536" /etc/subgid
systemd-analyze security lilygate.service | tail -n 1

say "Running the autopkgtest"
./service

say "Upgrading"
pid=$(property MainPID)
dpkg --install lilygate.deb
[ "$(grep -c ^lilygate: /etc/subuid)" = 1 ]
lilygate status
[ "$(property MainPID)" != "$pid" ]

say "Moving in the cached chroots"
systemctl stop lilygate.socket lilygate.service
mount /dev/vdb $state
chmod 700 $state
find $state -name fs -prune -o -uid 0 -exec chown lilygate: {} +
install -d -o lilygate /srv/hints
mkdir /etc/systemd/system/lilygate.service.d
printf '[Service]\nReadWritePaths=/srv/hints\n' >/etc/systemd/system/lilygate.service.d/gate.conf
systemctl daemon-reload
systemctl start lilygate.service

say "Asking the doctor"
like_the_service lilygate doctor --config $config | tee doctor.log
grep -q 'limits  *by the cgroup' doctor.log

say "Vetting a release with a backdoor"
# Neither chance nor the hour may lengthen the test.
sed -i -e '1i recipe_dir = "/srv/testdata/recipes"' -e '/^longer_share/d; /^hours/d' $config
cat watch.toml >>$config
sed -i '/^\[gate\]/a britney_hints = "/srv/hints/lilygate"' $config
journalctl --unit=lilygate --follow --lines=0 --no-hostname &
systemctl reload lilygate.service
await '.STAGE == "build"' >/dev/null
systemctl show --property=StatusText lilygate.service | grep sprout

say "Stopping in mid-campaign, and resuming"
stop_cleanly
systemctl start lilygate.service
verdict=$(await .VERDICT)
kill $!
echo "$verdict"
jq --exit-status --arg uid "$(id -u lilygate)" \
	'.VERDICT == "suspicious" and .VERSION == "1.2" and ._UID == $uid and ._TRANSPORT == "journal"' <<<"$verdict"
journalctl --list-catalog "$(jq --raw-output .MESSAGE_ID <<<"$verdict")" | grep lilygate
journalctl -u lilygate VERDICT=suspicious | grep sprout
journalctl -xu lilygate -p warning | grep 'Subject:'
lilygate report list --config $config --format json |
	jq --exit-status 'length == 1 and (.[0].findings[0].syscalls | index("unlink"))'

say "Holding it, and letting it go"
setpriv --reuid=nobody --regid=nogroup --clear-groups grep -x 'block sprout' /srv/hints/lilygate
answer=$(setpriv --reuid=nobody --regid=nogroup --groups=lilygate-submit lilygate gate sprout=1.2 || echo "status $?")
echo "$answer"
[[ $answer = 'sprout 1.2 held'*'status 1' ]]
lilygate report accept "$(jq --raw-output .REPORT <<<"$verdict")" --config $config
await '.DECISION == "accept" and .CALLER_USER == "root"'
[ "$(grep -c sprout /srv/hints/lilygate)" = 0 ]

say "Stopping"
stop_cleanly

say "Testing the sandbox under the unit"
# The tests look for testdata beside go.mod, and for chroots in their cache.
touch go.mod
ln -s . $state/lilygate-tests
like_the_service --setenv=XDG_CACHE_HOME=$state ./sandbox.sh
umount $state

say "Purging"
dpkg --purge lilygate
[ ! -e $state ]
[ ! -e /etc/lilygate ]
[ "$(cut -d : -f 1 /etc/subuid /etc/subgid | xargs)" = 'nobody nobody' ]

say PASSED
