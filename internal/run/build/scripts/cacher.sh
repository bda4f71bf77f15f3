# shellcheck shell=bash disable=SC2034 # The shims use $cacher.
# Sets $cacher to ccache, in a commit's build. A configure probe has a new path each time, and would only be slowed.
cacher=()
if [[ -d /build/ccache && " $* " == *" -c "* && "$PWD $*" != *@(conftest|CMakeTmp|CMakeScratch|meson-private)* ]]; then
	export CCACHE_DIR=/build/ccache CCACHE_TEMPDIR=/tmp CCACHE_COMPILERCHECK=none CCACHE_NOSTATS=1
	export CCACHE_SLOPPINESS=include_file_mtime,include_file_ctime
	cacher=(/usr/bin/ccache)
fi
