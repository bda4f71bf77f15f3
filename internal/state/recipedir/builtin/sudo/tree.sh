#!/bin/bash
# Installs where the target and its set-up expect it.
./configure --prefix=/usr --sysconfdir=/etc --with-pam --disable-nls --disable-log-server --disable-log-client --without-sendmail
make
make --jobs=1 DESTDIR="$DESTDIR" INSTALL_OWNER= install
chmod u+s "$DESTDIR/usr/bin/sudo"
rm -rf "${DESTDIR:?}"/{run,var}
