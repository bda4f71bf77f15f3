#!/bin/bash
# Builds the engine as a library, with the extensions that touch every request.
./buildconf --force
./configure --prefix="$PREFIX" --disable-all --disable-cgi --disable-cli --disable-phpdbg --without-pear \
	--enable-embed --enable-filter --enable-session --with-zlib --with-external-pcre --with-system-tzdata \
	--disable-zend-signals --disable-gcc-global-regs
make libphp.la
make INSTALL_ROOT="$DESTDIR" install-headers
install -D "$(find libs .libs -name 'libphp*.so' | head -n 1)" "$DESTDIR$PREFIX/lib/libphp.so"
ldconfig=$(PATH=/sbin:$PATH command -v ldconfig)
"$ldconfig" -n "$DESTDIR$PREFIX/lib"

headers=$(cd "$DESTDIR" && dirname "$(find ".$PREFIX/include" -type d -name Zend)")
headers=${headers#.}
install -D -m 644 /dev/stdin "$DESTDIR$PREFIX/lib/pkgconfig/php-embed.pc" <<END
Name: php-embed
Description: PHP as a library
Version: 1
Cflags: -D_GNU_SOURCE -I$headers -I$headers/main -I$headers/Zend -I$headers/TSRM
Libs: -lphp
END
