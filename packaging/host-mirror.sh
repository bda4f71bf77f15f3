#!/bin/bash
# Prints the address of the Debian mirror that the host's apt uses.
set -euo pipefail
# shellcheck disable=SC2016 # The fields are apt's.
apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
	awk -v own="$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" '
		!found && ($1 == own || $1 ~ /^(stable|testing|unstable|sid)$/) { print $2; found = 1 }
		END { if (!found) { print "apt has no Debian mirror" >"/dev/stderr"; exit 1 } }'
