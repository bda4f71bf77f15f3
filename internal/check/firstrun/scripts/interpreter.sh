#!/bin/bash
# Usage: interpreter.sh PACKAGE
exec apt-get install --no-remove "$1" >&2
