#!/bin/bash
# Installs AFL++ with its clang compiler, which older suites package apart.
set -euo pipefail
exec >&2
apt-get install afl++
command -v afl-clang-fast || apt-get install afl++-clang
