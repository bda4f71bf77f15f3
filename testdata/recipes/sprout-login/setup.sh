# shellcheck shell=bash
echo 'member:x:1234:1234::/tmp:/bin/sh' >>/etc/passwd
(umask 077 && printf lilies >/etc/sprout.password)
