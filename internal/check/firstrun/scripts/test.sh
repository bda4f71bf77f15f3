#!/bin/bash
# Usage: test.sh SCRIPT
# Runs a test as autopkgtest would. Whether it passes is of no account.
AUTOPKGTEST_TMP=$(mktemp -d)
export AUTOPKGTEST_TMP ADTTMP=$AUTOPKGTEST_TMP AUTOPKGTEST_ARTIFACTS=$AUTOPKGTEST_TMP
cd /srv/ci/source && exec bash "$1"
