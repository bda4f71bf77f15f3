#!/bin/bash
# Installs the libFuzzer that goes with AFL++'s clang.
set -euo pipefail
exec >&2
version=$(AFL_QUIET=1 afl-clang-fast -dumpversion)
apt-get install "libfuzzer-${version%%.*}-dev"
