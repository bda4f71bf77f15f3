#!/bin/bash
# Usage: harness.sh FLAVOUR SOURCE OUTPUT PKG-CONFIG-MODULES [FLAG...]
# Compiles a harness against the installed package, and links it with the driver.
set -euo pipefail
flavour=$1 source=/lilygate/$2 output=$3 modules=$4
shift 4

flags=()
if [ -d /opt/trimmed ]; then
	export PKG_CONFIG_PATH=/opt/trimmed/lib/pkgconfig
	set -- -I/opt/trimmed/include -L/opt/trimmed/lib -Wl,-rpath,/opt/trimmed/lib "$@"
fi
if [ -n "$modules" ]; then
	found=$(pkg-config --cflags --libs "$modules")
	read -r -a flags <<<"$found"
fi

compilers=(cc c++) driver=()
if [ "$flavour" = instrumented ]; then
	export AFL_QUIET=1 AFL_LLVM_CMPLOG=1
	compilers=(afl-clang-fast afl-clang-fast++) driver=(-DFOR_AFL)
	flags=(-L/instrumented/opt/trimmed/lib "-L/instrumented/usr/lib/$(cc -print-multiarch)" -L/instrumented/usr/lib "${flags[@]}")
	# The linker may see the genuine library, through an absolute link, and so not
	# know that the instrumented one will need these.
	flags+=('-Wl,--export-dynamic-symbol=__afl_*' '-Wl,--export-dynamic-symbol=__cmplog_*')
fi
compiler=${compilers[1]}
if [[ $source == *.c ]]; then
	compiler=${compilers[0]}
fi

# The driver is never instrumented: its branches say nothing about the package.
cc -O2 -fPIE "${driver[@]}" -c /lilygate/lilygate-driver.c -o /tmp/driver.o
mkdir -p "${output%/*}"
"$compiler" -O2 -g "$source" /tmp/driver.o -o "$output" "${flags[@]}" "$@"
