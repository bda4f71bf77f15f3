#!/bin/bash
# Sources the files that it is given, each in a shell of its own.
for file; do
	[ -e "/dev/null/loading$file" ]
	# Its status is only that of its last command, and says nothing of whether it loaded.
	# shellcheck disable=SC1090 # It is the package's.
	(set -- && . "$file")
	[ -e "/dev/null/loaded$file" ]
done
