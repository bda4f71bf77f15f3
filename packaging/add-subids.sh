#!/bin/sh
# Usage: add-subids USER
# Gives USER the 65,536 subordinate user and group ids that a sandbox maps,
# unless it has them. They lie above every range that is already given out.
set -eu
user=${1:?usage: add-subids USER}
id=$(id -u "$user")

for kind in uid gid; do
	table=/etc/sub$kind
	[ -e "$table" ] || install -m 644 /dev/null "$table"
	start=$(awk -F: -v user="$user" -v id="$id" '
		BEGIN { free = 100000 }
		($1 == user || $1 == id) && $2 > 0 && $3 >= 65536 { has = 1 }
		$2 + $3 > free { free = $2 + $3 }
		END { if (!has) printf "%.0f", free }' "$table")
	if [ -n "$start" ]; then
		echo "Giving $user 65536 ids from $start in $table" >&2
		usermod "--add-sub${kind}s" "$start-$((start + 65535))" "$user"
	fi
done
