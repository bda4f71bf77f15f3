# shellcheck shell=bash disable=SC2154 # prepare.sh sets $compiler.
# Runs AFL++'s clang where the build asked for gcc.
case $* in
-dumpversion | -dumpfullversion | -dumpspecs | -print-multiarch) exec "$compiler" "$@" ;;
esac

args=()
for arg; do
	case $arg in
	# AFL++ 4.21c takes -fcf-protection for a request for LTO.
	-fcf-protection* | -flto* | -ffat-lto-objects | -fuse-linker-plugin) ;;
	# clang refuses these options of gcc's.
	-specs=* | -fanalyzer | -fno-var-tracking* | -fvar-tracking* | -fipa-* | -fno-ipa-*) ;;
	-ftree-* | -fno-tree-* | -fno-aggressive-loop-optimizations | -fconserve-stack) ;;
	-Werror | -Werror=* | -pedantic-errors) ;;
	# libtool has seen an old AFL++ link its runtime, and would add it a second time.
	*/afl-llvm-rt.o) ;;
	*) args+=("$arg") ;;
	esac
done

case $compiler in
*g++*) afl='afl-clang-fast++' ;;
*) afl='afl-clang-fast' ;;
esac

export AFL_QUIET=1 AFL_LLVM_CMPLOG=1
# An old AFL++ goes on to link here, and fails. libtool would take that to mean that there is no C++ compiler.
if [ "$*" = -v ]; then
	"$afl" -v
	exit 0
fi
# The two macros would let a source hide code from the fuzzer. -Xclang puts
# their removal after AFL++'s own definitions. The line tables show what is hidden otherwise.
last=(-gline-tables-only -fdebug-prefix-map=/build/source=/build/source -Qunused-arguments -Wno-unknown-warning-option -Wno-error
	-Wno-error=implicit-function-declaration -Wno-error=implicit-int -Wno-error=int-conversion
	-Wno-error=incompatible-function-pointer-types
	-Xclang -U__AFL_COMPILER -Xclang -UFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)

# A library may be instrumented only when the program runs, and AFL++ exports too few of its hooks for that.
[[ " $* " != *" -o "* ]] || last+=('-Wl,--export-dynamic-symbol=__afl_*' '-Wl,--export-dynamic-symbol=__cmplog_*')

# shellcheck source=internal/build/scripts/cacher.sh
. /lilygate/cacher.sh

# gcc has more options than can be listed above, so drop each that clang names.
unknown="error: unknown argument:? '(-[fm][^']*)'"
while :; do
	{ said=$("${cacher[@]}" "$afl" "${args[@]}" "${last[@]}" 2>&1 >&3 3>&-); } 3>&1
	status=$? count=${#args[@]}
	if [ $status != 0 ] && [[ $said =~ $unknown ]]; then
		for i in "${!args[@]}"; do
			[ "${args[i]}" != "${BASH_REMATCH[1]}" ] || unset 'args[i]'
		done
	fi
	[ ${#args[@]} != "$count" ] || break
done
[ -z "$said" ] || printf '%s\n' "$said" >&2
exit "$status"
