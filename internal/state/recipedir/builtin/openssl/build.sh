#!/bin/bash
# Builds libcrypto alone, all in C, without the protocols and ciphers that no target uses.
read -r -a flags <<<"$CFLAGS"
./config --prefix="$PREFIX" --libdir=lib shared "${flags[@]}" no-asm no-makedepend no-tests no-engine no-async \
	no-aria no-bf no-camellia no-cast no-idea no-mdc2 no-rc2 no-rc4 no-seed no-sm2 no-sm3 no-sm4 no-whirlpool \
	no-cms no-ct no-ocsp no-srp no-ts
make build_generated
make libcrypto.so
mkdir -p "$DESTDIR$PREFIX"/{lib,include/openssl}
cp --no-dereference libcrypto.so* "$DESTDIR$PREFIX/lib"
cp include/openssl/*.h "$DESTDIR$PREFIX/include/openssl"
