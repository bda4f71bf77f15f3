#!/bin/bash
# Upstream looks for its libraries where Debian no longer keeps them.
make CFLAGS="$CFLAGS -fPIE -fcommon" LINK= LIBS='-lpam -lcap -lcrypt'
install -D vsftpd "$DESTDIR/usr/sbin/vsftpd"
