#!/bin/bash
# Usage: prepare.sh FLAVOUR
# Puts a shim in the place of each compiler. Replacing the files themselves also
# catches a debian/rules that ignores CC, names a version, or spells out a path.
set -euo pipefail
flavour=$1

install -d -o builder -g builder /build /out

shopt -s nullglob extglob
triplet=$(gcc -dumpmachine)
for compiler in /usr/bin/"$triplet"-@(gcc|g++)-+([0-9]); do
	mv "$compiler" "$compiler.genuine"
	printf '#!/bin/bash\ncompiler=%s\n. /lilygate/shim-%s.sh\n' "$compiler.genuine" "$flavour" >"$compiler"
	chmod 755 "$compiler"
done

if [ "$flavour" != genuine ]; then
	# dwz rejects clang's debug information, and some rules call it outright.
	ln -sf /bin/true /usr/bin/dwz
fi
