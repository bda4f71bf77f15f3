#!/bin/bash
# Usage: fuzz.sh DURATION PATTERN
# Runs each Go fuzz test whose name matches, one to a core. It fails if any does, or
# tries too few inputs to show anything.
set -euo pipefail
cd "$(dirname "$0")/.."

fuzz() {
	local duration=$1 package=./${2%/*} name=${2##* } fewest=1000 output inputs
	# Left to itself, Go spends up to a minute on shrinking each input that reaches new code.
	if ! output=$(go test -run '^$' -fuzz "^$name\$" -fuzztime "$duration" -fuzzminimizetime 20x -parallel 1 "$package" 2>&1); then
		printf 'FAIL %s %s\n%s\n' "$package" "$name" "$output"
		return 1
	fi
	inputs=$(sed -n 's/.*execs: \([0-9]*\).*/\1/p' <<<"$output" | tail -1)
	if ((inputs < fewest)); then
		echo "FAIL $package $name: only ${inputs:-0} inputs; give it longer, or see what holds it up"
		return 1
	fi
	echo "ok $package $name: $inputs inputs"
}
export -f fuzz

grep --recursive --only-matching --include '*_test.go' '^func Fuzz\w*' cmd internal | grep --extended-regexp "$2" | sort |
	xargs --delimiter '\n' --max-args 1 --max-procs "$(nproc)" bash -c 'fuzz "$@"' fuzz "$1"
