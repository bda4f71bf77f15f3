#!/bin/bash
# Usage: harness.sh FLAVOUR SOURCE OUTPUT PKG-CONFIG-MODULES INTERNAL [FLAG...]
# Compiles a harness against the installed package, and links it with the driver.
set -euo pipefail
shopt -s nullglob extglob
flavour=$1 source=/lilygate/$2 output=$3 internal=$5
read -r -a patterns <<<"$4"
shift 5

flags=()
if [ -d /opt/trimmed ]; then
	export PKG_CONFIG_PATH=/opt/trimmed/lib/pkgconfig
	flags+=(-I/opt/trimmed/include -L/opt/trimmed/lib '-Wl,-rpath,/opt/trimmed/lib')
fi
for pattern in "${patterns[@]}"; do
	module=$pattern
	while read -r name _; do
		# shellcheck disable=SC2053 # It is a glob.
		[[ $name != $pattern ]] || module=$name
	done < <(pkg-config --list-all 2>/dev/null | sort --version-sort)
	found=$(pkg-config --cflags --libs "$module")
	read -r -a words <<<"$found"
	flags+=("${words[@]}")
done
# A library that is named by its file may have another version in its name by now.
for flag; do
	if [[ $flag == -l:* && $(cc -print-file-name="${flag#-l:}") != /* ]]; then
		stem=${flag#-l:} stem=${stem%%.so*} stem=${stem%%?([-.])[0-9]*}
		for file in /usr/lib/{"$(cc -print-multiarch)"/,}"$stem"*([-.0-9]).so; do
			flag=-l:${file##*/}
		done
	fi
	flags+=("$flag")
done

compilers=(cc c++) driver=(/lilygate/lilygate-driver.c) last=()
case $flavour in
instrumented | libfuzzer)
	export AFL_QUIET=1 AFL_LLVM_CMPLOG=1
	compilers=(afl-clang-fast afl-clang-fast++) driver+=(-DFOR_AFL)
	# The linker may see the genuine library, through an absolute link, and so not
	# know that the instrumented one will need these.
	flags+=('-Wl,--export-dynamic-symbol=__afl_*' '-Wl,--export-dynamic-symbol=__cmplog_*')
	# A library's ifunc resolver counts its edges before the program is relocated.
	last+=(-no-pie)
	;;
sanitized) flags+=('-fsanitize=address,undefined' -fno-omit-frame-pointer) ;;
esac
if [ "$flavour" != genuine ]; then
	flags=(-L/variant/opt/trimmed/lib "-L/variant/usr/lib/$(cc -print-multiarch)" -L/variant/usr/lib "${flags[@]}")
fi
if [ "$internal" = true ]; then
	# shellcheck source=internal/run/build/targets/internals.sh
	. /lilygate/internals.sh
fi

# shellcheck source=internal/run/build/scripts/with-gcc.sh
. /lilygate/with-gcc.sh

# Runs a compiler. A harness, or a header of the package's, may hold what only gcc takes.
run() {
	"$@" && return
	[[ $1 == afl-clang-fast* ]] || return 1
	local instead=gcc status=0
	[[ $1 != *++ ]] || instead=g++
	with_gcc "$instead" "${@:2}" || status=$?
	printf '%s\n' "$said" >&2
	return "$status"
}

# compile SOURCE OBJECT
compile() {
	local compiler=${compilers[1]}
	[[ $1 != *.c ]] || compiler=${compilers[0]}
	run "$compiler" -O2 -g -w -c "$1" -o "$2" "${flags[@]}"
}
compile "$source" /tmp/harness.o
linker=${compilers[1]}
[[ $source != *.c || $internal = true ]] || linker=${compilers[0]}

# The linker takes from the other sources only what the harness needs.
helpers=()
for helper in /lilygate/*.{c,cc,cpp}; do
	if [[ $helper != "$source" && $helper != /lilygate/lilygate-* ]] && compile "$helper" "/tmp/${helper##*/}.o"; then
		ar rs /tmp/helpers.a "/tmp/${helper##*/}.o"
		helpers=(/tmp/helpers.a) linker=${compilers[1]}
	fi
done

if [ "$flavour" = libfuzzer ]; then
	driver=(/lilygate/lilygate-bridge.c) linker=c++
	helpers+=(/libfuzzer/usr/lib/llvm-*/lib/libFuzzer.a)
	last+=(-pthread '-Wl,--allow-multiple-definition' '-Wl,--export-dynamic-symbol=__sanitizer_cov_*')
fi
# The driver is never instrumented: its branches say nothing about the package.
cc -O2 -fPIE -c "${driver[@]}" -o /tmp/driver.o
mkdir -p "${output%/*}"
run "$linker" /tmp/driver.o /tmp/harness.o "${helpers[@]}" -o "$output" "${flags[@]}" "${last[@]}"
