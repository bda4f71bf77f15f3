#!/bin/bash
# Usage: fuzz.sh DURATION PATTERN
# Runs each Go fuzz test whose name matches, one to a core, and fails if any does.
set -euo pipefail
cd "$(dirname "$0")/.."

fuzz() {
	local duration=$1 package=./${2%/*} name=${2##* } output
	if output=$(go test -run '^$' -fuzz "^$name\$" -fuzztime "$duration" -parallel 1 "$package" 2>&1); then
		echo "ok $package $name: $(grep --only-matching 'execs: [0-9]*' <<<"$output" | tail -1)"
	else
		printf 'FAIL %s %s\n%s\n' "$package" "$name" "$output"
		return 1
	fi
}
export -f fuzz

grep --recursive --only-matching --include '*_test.go' '^func Fuzz\w*' cmd internal | grep --extended-regexp "$2" | sort |
	xargs --delimiter '\n' --max-args 1 --max-procs "$(nproc)" bash -c 'fuzz "$@"' fuzz "$1"
