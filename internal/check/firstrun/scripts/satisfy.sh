#!/bin/bash
# Usage: satisfy.sh [RELATION...]
# Installs as many of some dependencies as the mirror has. It removes nothing, and never fails.
exec >&2
if [ $# != 0 ] && ! apt-get satisfy --no-remove -- "$@"; then
	for relation; do
		apt-get satisfy --no-remove -- "$relation" || apt-get satisfy --no-remove -- "${relation#*|}"
	done
fi
exit 0
