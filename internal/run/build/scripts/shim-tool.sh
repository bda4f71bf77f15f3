# shellcheck shell=bash disable=SC2154 # prepare.sh sets $tool.
# Does what DEB_BUILD_OPTIONS and other variables would be asked for, if a package could not read those too.
keep=(--keep-section='.debug_*' --keep-section='.zdebug_*' --keep-file-symbols --wildcard --keep-symbol='*')
case $tool in
strip) set -- "${keep[@]}" "$@" ;;
objcopy) [[ " $* " != *' '@(-S|-g|--strip-all|--strip-debug|--strip-unneeded)' '* ]] || set -- "${keep[@]}" "$@" ;;
dpkg-deb) export DPKG_DEB_COMPRESSOR_TYPE=gzip DPKG_DEB_COMPRESSOR_LEVEL=1 ;;
esac
exec -a "$0" "/usr/lib/lilygate/$tool" "$@"
