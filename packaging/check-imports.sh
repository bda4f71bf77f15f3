#!/bin/bash
# Fails if a package links what it must not, however indirectly. depguard sees only direct imports.
set -euo pipefail
cd "$(dirname "$0")/.."

# shellcheck disable=SC2016 # $from is the template's.
imports=$(go list -f '{{$from := .ImportPath}}{{range .Deps}}{{$from}} links {{.}}{{"\n"}}{{end}}' ./internal/...)
status=0

# Usage: forbid PACKAGES DEPENDENCIES REASON, where the first two are regular expressions.
forbid() {
	local from="^lilygate/internal/($1)(/[^ ]*)? links "
	if ! grep --quiet --extended-regexp "$from" <<<"$imports"; then
		echo "no package matches $1; fix $0"
		status=1
	elif grep --extended-regexp "$from($2)\$" <<<"$imports"; then
		echo "$3; go list -f '{{.ImportPath}}: {{.Imports}}' -deps PACKAGE shows the way"
		status=1
	fi
}

database=go.etcd.io/bbolt
broker=github.com/nats-io/nats.go
forbid 'model|policy' "net/http|os/exec|$database|$broker" 'model and policy do no I/O'
forbid 'service/worker|service/cluster' "$database" 'the daemon alone owns the database'
exit $status
