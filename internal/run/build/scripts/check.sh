#!/bin/bash
# Usage: check.sh COMMAND...
# Runs a step of a build's tests, for the sake of what it does to the tree. Tests may need what the
# sandbox refuses, or take hours, so the build goes on whether they fail or run out of time.
set -uo pipefail
read -r seconds </usr/lib/lilygate/test-time
echo 'lilygate: the build may run tests'
timeout --kill-after=5 "$seconds" "$@"
case $? in
0) ;;
124 | 137) printf '\nlilygate: the tests were cut short\n' ;;
*) printf '\nlilygate: the tests failed\n' ;;
esac
