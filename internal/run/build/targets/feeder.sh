#!/bin/bash
# Usage: feeder.sh OUTPUT
# Compiles the library that feeds a server, or a program that takes arguments.
set -euo pipefail
mkdir -p "${1%/*}"
cc -O2 -Wall -shared -fPIC /lilygate/lilygate-feeder.c -o "$1" -ldl
