#!/bin/bash
# Installs where the target and its set-up expect it.
./configure --prefix=/usr --sysconfdir=/etc/proftpd --localstatedir=/tmp
make proftpd
install -D proftpd "$DESTDIR/usr/sbin/proftpd"
mkdir -p "$DESTDIR/etc/proftpd"
