# shellcheck shell=bash
# Defines with_gcc, which compiles for AFL++ what its clang will not. AFL++'s own plug-in for
# gcc aborts in Debian, so this goes by gcc's -fsanitize-coverage and lilygate-coverage.c.

# Prints the path of the callbacks' assembly, which is made when it is first wanted.
callbacks() {
	local path=/tmp/lilygate-coverage-$UID.s
	if [ ! -e "$path" ]; then
		# It goes before the assembly of another file, so it must not take that file's labels, or speak for it.
		{
			"$1" -x c -S -O2 -w -fPIC -fcf-protection=none -fno-stack-protector -fno-ipa-icf -fno-builtin \
				-ffunction-sections -o - /lilygate/lilygate-coverage.c |
				sed -E 's/\.L([A-Z0-9])/.Llilygate\1/g; /\.note\.GNU-stack|^\s*\.(file|ident)\s/d'
			echo .text
		} >"$path.$BASHPID"
		mv "$path.$BASHPID" "$path"
	fi
	echo "$path"
}

# Runs a compiler, and sets $said to its diagnostics. Each try reads $input anew, if that is set.
hear() {
	if [ -n "${input-}" ]; then
		{ said=$("$@" 2>&1 >&3 3>&- <"$input"); } 3>&1
	else
		{ said=$("$@" 2>&1 >&3 3>&-); } 3>&1
	fi
}

# Usage: with_gcc COMPILER ARGUMENT...
# It succeeds where the compiler alone would, so that configure's probes get true answers.
with_gcc() {
	local gcc=(env LC_ALL=C "$1") arg stage=program
	shift
	for arg; do
		case $arg in
		-E | -M | -MM | -S | -fsyntax-only) stage=text ;;
		-c | -r) [ "$stage" = text ] || stage=object ;;
		-shared) [ "$stage" != program ] || stage=library ;;
		esac
		case $arg in
		# clang cannot link gcc's intermediate code, and as reads no pipe once it is given a file.
		-flto* | -ffat-lto-objects | -fuse-linker-plugin | -pipe | */afl-*-rt.o) ;;
		*) gcc+=("$arg") ;;
		esac
	done
	local runtime=/usr/lib/afl/afl-compiler-rt.o
	case $stage in
	text)
		hear "${gcc[@]}"
		return
		;;
	library) gcc+=('-Wl,-z,undefs') ;;
	program) gcc+=("-Wl,$runtime,-ldl,-lrt" '-Wl,--export-dynamic-symbol='{__afl_,__cmplog_,__sanitizer_cov_}'*') ;;
	esac
	gcc+=(-g1 -fdebug-prefix-map=/build/source=/build/source)

	local coverage=('-fsanitize-coverage=trace-pc,trace-cmp' "-Wa,$(callbacks "${gcc[2]}")")
	local strings=(-include /lilygate/lilygate-coverage.h -fno-builtin-{memcmp,strcmp,strncmp,strcasecmp,strncasecmp})
	hear "${gcc[@]}" "${coverage[@]}" "${strings[@]}" && return
	# The failure may be lilygate's doing: instrumented code draws other warnings, and a file may define strcasecmp.
	[[ $said == *@(lilygate_|lilygate-coverage|-Werror|__afl_|__cmplog_)* ]] || return 1
	hear "${gcc[@]}" || return
	hear "${gcc[@]}" "${coverage[@]}" -w || hear "${gcc[@]}"
}
