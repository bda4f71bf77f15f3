# shellcheck shell=bash disable=SC2154 # prepare.sh sets $compiler.
# Runs the suite's compiler with AddressSanitizer and UBSan.
case $* in
-v | --version | -dump* | -print-* | --print-*) exec -a "$0" "$compiler" "$@" ;;
esac
exec -a "$0" "$compiler" "$@" -fsanitize=address,undefined -fsanitize-recover=address -fno-omit-frame-pointer \
	-g -fdebug-prefix-map=/build/source=/build/source -U_FORTIFY_SOURCE -Wno-error
