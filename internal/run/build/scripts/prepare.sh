#!/bin/bash
# Usage: prepare.sh FLAVOUR LENIENT ONLY-GCC TEST-SECONDS
# Puts a shim in the place of each compiler, and of some other tools. Replacing the files themselves
# also catches a debian/rules that ignores CC, names a version, or spells out a path.
set -euo pipefail
flavour=$1 lenient=$2 only_gcc=$3

sed -i '/^sbuild:/d; s/^builder:/sbuild:/' /etc/passwd /etc/group
echo "127.0.1.1 $HOSTNAME" >>/etc/hosts
install -d -o sbuild -g sbuild /build
# It may hold the .debs of an earlier part of the build.
chmod 700 /out
mkdir /usr/lib/lilygate

# shim NAME COMPILER
shim() {
	rm -f "$1"
	printf '#!/bin/bash\ncompiler=%s only_gcc=%s\n. /lilygate/shim-%s.sh\n' "$2" "$only_gcc" "$flavour" >"$1"
	chmod 755 "$1"
}

# The build's watcher knows a tool by its file's name, so that stays.
wrap() {
	local path
	path=$(readlink --canonicalize "/usr/bin/$1")
	mv "$path" "/usr/lib/lilygate/$1"
	printf '#!/bin/bash\ntool=%s\n. /lilygate/shim-tool.sh\n' "$1" >"$path"
	chmod 755 "$path"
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

wrap dpkg-deb
# dwz moves debug information to files that are not installed, and rejects clang's.
[ ! -e /usr/bin/dwz ] || ln -sf /bin/true /usr/bin/dwz
if [ "$lenient" = false ]; then
	wrap strip
	wrap objcopy
	echo "$4" >/usr/lib/lilygate/test-time
	[ ! -e /usr/bin/dh ] || sed -i '1a BEGIN { require "/lilygate/tests.pl" }' /usr/bin/dh
fi

if [ "$flavour" != genuine ]; then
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
