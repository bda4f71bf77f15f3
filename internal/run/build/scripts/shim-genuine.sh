# shellcheck shell=bash disable=SC2154 # prepare.sh sets $compiler.
# Runs the suite's compiler, and adds only what leaves the code as it is: debug
# information, with the sources under their real paths.
case $* in
-v | --version | -dump* | -print-* | --print-*) exec -a "$0" "$compiler" "$@" ;;
esac
# shellcheck source=internal/run/build/scripts/unstripped.sh
. /lilygate/unstripped.sh
# shellcheck source=internal/run/build/scripts/cacher.sh
. /lilygate/cacher.sh
exec -a "${cacher[0]-$0}" "${cacher[@]}" "$compiler" "$@" -g -fdebug-prefix-map=/build/source=/build/source
