# shellcheck shell=bash
# Takes out of a compiler's arguments those that have the linker leave out the debug information.
if [[ " $* " == *[\ ,]@(-s|-S|--strip-all|--strip-debug)[\ ,]* ]]; then
	kept=()
	while [ $# -gt 0 ]; do
		case $1 in
		-s) ;;
		-Xlinker)
			[[ $2 == @(-s|-S|--strip-all|--strip-debug) ]] || kept+=("$1" "$2")
			shift
			;;
		-Wl,*)
			options=$1,
			for option in -s -S --strip-all --strip-debug; do
				options=${options//,$option,/,}
			done
			[ "$options" = -Wl, ] || kept+=("${options%,}")
			;;
		*) kept+=("$1") ;;
		esac
		shift
	done
	set -- "${kept[@]}"
fi
