#!/bin/bash
# Usage: git.sh URL [TAG]
# Prints a repository's tags. Given one, it leaves its files in /out/tree and prints its commit.
set -euo pipefail
export GIT_TERMINAL_PROMPT=0 GIT_DIR=/build/git
git init --quiet --bare
if [ $# = 1 ]; then
	git ls-remote --tags --refs "$1" | sed 's,.*\trefs/tags/,,'
	exit
fi

# A server of plain files cannot leave the history out.
git fetch --depth=1 "$1" "refs/tags/$2" || git fetch "$1" "refs/tags/$2"
# The files are wanted as they were committed, whatever .gitattributes says.
echo '* -text -ident -filter -working-tree-encoding' >"$GIT_DIR/info/attributes"
mkdir /out/tree
git --work-tree=/out/tree checkout --quiet FETCH_HEAD -- .
git rev-parse 'FETCH_HEAD^{commit}'
