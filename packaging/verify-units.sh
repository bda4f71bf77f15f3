#!/bin/bash
# Installs into a scratch prefix, and has systemd check the result: the units,
# the programs and manual pages that they name, the accounts and the catalog.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# systemd's tools only warn of a line that they cannot read, and go on.
silent() {
	local said
	if ! said=$("$@" 2>&1) || [ -n "$said" ]; then
		printf '%s:\n%s\n' "$*" "$said" >&2
		return 1
	fi
}

packaging/install.sh "$work" /usr /units
sed -i "s|=/usr/bin/lilygate |=$work/usr/bin/lilygate |" "$work"/units/*.service
export MANPATH=$work/usr/share/man SYSTEMD_LOG_LEVEL=notice
silent systemd-analyze verify "$work"/units/*
SYSTEMD_LOG_LEVEL=warning silent systemd-sysusers --root="$work" --dry-run
silent journalctl --root="$work" --update-catalog
