#!/bin/bash
# Usage: setup.sh [PACKAGE...]
# Installs what a recipe depends on, and runs its set-up script if it has one.
set -euo pipefail
exec >&2
[ $# = 0 ] || apt-get install -- "$@"
[ ! -e /lilygate/recipe-setup ] || bash -euo pipefail /lilygate/recipe-setup
