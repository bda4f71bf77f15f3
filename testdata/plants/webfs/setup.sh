# shellcheck shell=bash
install -d /srv/www/{cgi,folder}
seq 100 >/srv/www/folder/numbers.txt
printf '#!/bin/sh\nprintf "Content-Type: text/plain\\n\\nhello\\n"\n' >/srv/www/cgi/hello
chmod +x /srv/www/cgi/hello
