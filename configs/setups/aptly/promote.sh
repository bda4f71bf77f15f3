#!/bin/bash
# Usage: promote.sh FILTER [LILYGATE-FLAG...]
# Copies what lilygate lets pass from aptly's repository incoming to stable.
# Nothing may be added to incoming meanwhile: run it from the job that adds, or under the same lock.
set -euo pipefail
filter=$1
shift

aptly publish update incoming
lilygate poll "$@"

queries=()
while read -r source sign version; do
	[ "$sign" = = ] || continue
	queries+=("\$Architecture (= source), Name (= $source), Version (= $version)" "\$Source (= $source), \$SourceVersion (= $version)")
done <"$filter"

if [ ${#queries[@]} != 0 ]; then
	aptly repo copy incoming stable "${queries[@]}"
	aptly publish update stable
fi
