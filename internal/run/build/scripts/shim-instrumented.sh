# shellcheck shell=bash disable=SC2154 # prepare.sh sets $compiler and $only_gcc.
# Runs AFL++'s clang where the build asked for gcc, and gcc after all where clang fails.
case $* in
-dumpversion | -dumpfullversion | -dumpspecs | -print-multiarch) exec "$compiler" "$@" ;;
esac
# shellcheck source=internal/run/build/scripts/unstripped.sh
. /lilygate/unstripped.sh
# shellcheck source=internal/run/build/scripts/with-gcc.sh
. /lilygate/with-gcc.sh

# A second try must find its input unread, and no part of the first one's output.
input='' output=''
trap '[ -z "$input$output" ] || rm -f -- "$input" "$output"' EXIT
operands=" $* "
if [[ ${operands// -@(o|MF) - / } == *' '@(-|/dev/stdin)' '* ]]; then
	input=$(mktemp)
	cat >"$input"
fi

# Ends as the last try did.
finish() {
	[ -z "$said" ] || printf '%s\n' "$said" >&2
	[ -z "$output" ] || cat "$output"
	exit "$1"
}

try() {
	if [ -n "$output" ]; then "$@" >"$output"; else "$@"; fi
}

# drop OPTION takes it out of $args, and fails if it is not there.
drop() {
	local i count=${#args[@]}
	for i in "${!args[@]}"; do
		[ "${args[i]}" != "$1" ] || unset 'args[i]'
	done
	[ ${#args[@]} != "$count" ]
}

if [[ $only_gcc == true && $compiler == *.genuine ]]; then
	[ "$*" != -v ] || exec "$compiler" -v
	with_gcc "$compiler" "$@"
	finish $?
fi
[[ $operands != *' '@(-E|-M|-MM|-o -|-o-)' '* ]] || output=$(mktemp)

args=()
for arg; do
	case $arg in
	# AFL++ 4.21c takes -fcf-protection for a request for LTO.
	-fcf-protection* | -flto* | -ffat-lto-objects | -fuse-linker-plugin) ;;
	# clang refuses these options of gcc's.
	-specs=* | -fanalyzer | -fno-var-tracking* | -fvar-tracking* | -fipa-* | -fno-ipa-*) ;;
	-ftree-* | -fno-tree-* | -fno-aggressive-loop-optimizations | -fconserve-stack) ;;
	-Werror | -Werror=* | -pedantic-errors) ;;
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

# shellcheck source=internal/run/build/scripts/cacher.sh
. /lilygate/cacher.sh

# gcc has more options than can be listed above, so drop each that clang names.
unknown="error: unknown argument:? '(-[fm][^']*)'"
while :; do
	try hear "${cacher[@]}" "$afl" "${args[@]}" "${last[@]}" && finish 0
	status=$?
	[[ $said =~ $unknown ]] && drop "${BASH_REMATCH[1]}" && continue
	break
done
[[ $compiler == *.genuine ]] || finish "$status"

# configure took the compiler for clang, and may have chosen options that gcc lacks.
# One that clang has just refused as well is what a probe is asking about, and stays.
args=("$@") clang_said=$said
unknown="error: (unrecognized command.line option )?'?(-[^' :]+)'?(;|: no option|"$'\n'"|$)"
while :; do
	try with_gcc "$compiler" "${args[@]}" && finish 0
	status=$?
	[[ $said =~ $unknown && $clang_said != *"${BASH_REMATCH[2]}"* ]] && drop "${BASH_REMATCH[2]}" && continue
	finish "$status"
done
