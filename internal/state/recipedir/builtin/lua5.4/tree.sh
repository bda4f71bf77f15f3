#!/bin/bash
# Upstream's makefiles make no shared library and no pkg-config file.
[ ! -d src ] || cd src || exit
objects=()
for file in l*.c; do
	case $file in
	lua.c | luac.c | ltests.c) ;;
	*) objects+=("${file%.c}.o") ;;
	esac
done
make --file=/dev/null CFLAGS="$CFLAGS -fPIC -DLUA_USE_LINUX" "${objects[@]}"
mkdir -p "$DESTDIR$PREFIX"/{include,lib/pkgconfig}
cc -shared "${objects[@]}" -lm -ldl -o "$DESTDIR$PREFIX/lib/liblua.so"
cp lauxlib.h lua.h luaconf.h lualib.h "$DESTDIR$PREFIX/include"
printf 'Name: Lua\nDescription: Lua\nVersion: 5\nLibs: -llua\n' >"$DESTDIR$PREFIX/lib/pkgconfig/lua5.4.pc"
