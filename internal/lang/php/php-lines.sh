#!/bin/sh
# PHP ticks only in a file that asks for it, so each changed one is made to, on its first line.
for folder in /etc/php/*/cli/conf.d; do
	[ -d "$folder" ] || exit 0
	echo 'auto_prepend_file = /opt/ci/lines.php' >"$folder/99-lines.ini"
done
tr '\n' '\0' </opt/ci/changed | xargs -0 grep -lsZ '^<?php' |
	xargs -0r sed -i --follow-symlinks '0,/^<?php/s//& declare(ticks=1);/'
