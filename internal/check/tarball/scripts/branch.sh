#!/bin/bash
# Usage: branch.sh URL BRANCH [COUNT]
# Prints the id of a branch's tip. Given a count, it leaves a clone in /out/clone,
# and prints up to that many ids along the first parents, the newest first.
set -euo pipefail
export GIT_TERMINAL_PROMPT=0
if [ $# = 2 ]; then
	git ls-remote --heads "$1" | awk -v ref="refs/heads/$2" '$2 == ref { print $1 }'
	exit
fi

# A server of plain files cannot leave the history out.
git clone --depth="$3" --branch="$2" "$1" /out/clone || git clone --single-branch --branch="$2" "$1" /out/clone
cd /out/clone
# A submodule that is needed and missing shows in the commit's report.
git submodule update --init --recursive >&2 || true
git rev-list --first-parent --max-count="$3" HEAD
