#!/bin/bash
# Usage: prepare.sh FLAVOUR
# Puts a shim in the place of each compiler. Replacing the files themselves also
# catches a debian/rules that ignores CC, names a version, or spells out a path.
set -euo pipefail
flavour=$1

install -d -o builder -g builder /build /out

# shim NAME COMPILER
shim() {
	rm -f "$1"
	printf '#!/bin/bash\ncompiler=%s\n. /lilygate/shim-%s.sh\n' "$2" "$flavour" >"$1"
	chmod 755 "$1"
}

shopt -s nullglob extglob
triplet=$(gcc -dumpmachine)
for compiler in /usr/bin/"$triplet"-@(gcc|g++)-+([0-9]); do
	mv "$compiler" "$compiler.genuine"
	shim "$compiler" "$compiler.genuine"
done
# Some packages need clang, and others take it only because AFL++ has brought it
# along. AFL++ itself goes by the real path.
for link in /usr/bin/clang?(++)?(-+([0-9])); do
	shim "$link" "$(dirname "$(readlink --canonicalize "$link")")/$(basename "${link%%-*}")"
done

if [ "$flavour" != genuine ]; then
	# dwz rejects clang's debug information, and some rules call it outright.
	ln -sf /bin/true /usr/bin/dwz
	# Instrumentation adds symbols, and some rules insist on checking them.
	# shellcheck disable=SC2016 # It is Perl.
	sed -i '1a BEGIN { $ENV{DPKG_GENSYMBOLS_CHECK_LEVEL} = 0 }' /usr/bin/dpkg-gensymbols
fi

# Builds load their own libraries into Python, Perl or Tcl, which have no AFL++ runtime.
if [ "$flavour" = instrumented ]; then
	{
		echo 'static char edge; char *__afl_area_ptr = &edge, *__afl_cmp_map;'
		printf 'void %s(void) {}\n' __sanitizer_cov_trace_pc_guard{,_init} __cmplog_ins_hook{1,2,4,8,16,N} \
			__cmplog_rtn_hook{,_n,_str,_strn} __cmplog_rtn_{gcc,llvm}_stdstring_{cstring,stdstring}
	} >/tmp/no-afl.c
	genuine=(/usr/bin/"$triplet"-gcc-*.genuine)
	"${genuine[0]}" -w -shared -fPIC -nostdlib /tmp/no-afl.c -o /usr/lib/no-afl.so
	echo /usr/lib/no-afl.so >/etc/ld.so.preload
fi
