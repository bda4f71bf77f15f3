#!/bin/bash
# Usage: detected.sh [OPTION...]
# Builds an upstream tree with the build system that it has, and installs it. An option that
# begins with -D is CMake's or Meson's, one with -- is configure's, and any other is make's.
set -euo pipefail
shopt -s nullglob
defines=() switches=() variables=()
for option; do
	case $option in
	-D*) defines+=("$option") ;;
	--*) switches+=("$option") ;;
	*) variables+=("$option") ;;
	esac
done
export LDFLAGS=-Wl,-rpath,$PREFIX/lib LD_RUN_PATH=$PREFIX/lib

preferred=(CMakeLists.txt meson.build configure configure.ac configure.in GNUmakefile makefile Makefile)
if [ ${#switches[@]} -gt 0 ] && [ ${#defines[@]} -eq 0 ]; then
	preferred=(configure configure.ac "${preferred[@]}")
fi

# Prints the first build file of a directory.
build_file() {
	local name
	for name in "${preferred[@]}"; do
		[ ! -f "$1/$name" ] || { echo "$name" && return; }
	done
	return 1
}

generate() {
	rm -rf lilygate-build
	cmake -S . -B lilygate-build -G "$1" -Wno-dev --no-warn-unused-cli -DBUILD_SHARED_LIBS=ON \
		-DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_INSTALL_LIBDIR=lib "${defines[@]}"
}

# Some projects keep their code one level down.
for dir in . src/ */ ''; do
	if [ -z "$dir" ]; then
		echo "the tree has no CMakeLists.txt, meson.build, configure or Makefile; write a recipe with a build script" >&2
		exit 1
	fi
	if found=$(build_file "$dir"); then
		cd "./$dir"
		break
	fi
done

case $found in
CMakeLists.txt)
	# Ninja is the quicker, but refuses some rules that make takes.
	generate Ninja
	ninja -C lilygate-build -t targets >/dev/null || generate 'Unix Makefiles'
	cmake --build lilygate-build -- "$MAKEFLAGS"
	cmake --install lilygate-build
	;;
meson.build)
	meson setup lilygate-build --prefix="$PREFIX" --libdir=lib --buildtype=plain --wrap-mode=nodownload -Dwerror=false "${defines[@]}"
	ninja -C lilygate-build "$MAKEFLAGS"
	meson install -C lilygate-build --no-rebuild
	;;
configure*)
	if [ "$found" != configure ] && ! autoreconf --force --install; then
		rm -f configure
		for script in autogen.sh bootstrap bootstrap.sh buildconf; do
			[ -f configure ] || [ ! -f "$script" ] || NOCONFIGURE=1 bash "./$script"
		done
	fi
	chmod +x configure
	./configure --prefix="$PREFIX" "${switches[@]}"
	make "${variables[@]}"
	make DESTDIR="$DESTDIR" "${variables[@]}" install
	;;
*)
	make PREFIX="$PREFIX" prefix="$PREFIX" "${variables[@]}"
	make PREFIX="$PREFIX" prefix="$PREFIX" DESTDIR="$DESTDIR" "${variables[@]}" install || echo "lilygate: taking what the build made"
	;;
esac

# A project that installs no machine code ships all that it has made, and its headers.
if ! grep --recursive --quiet --no-messages --perl-regexp '^(\x7fELF|!<arch>)' "$DESTDIR"; then
	into=$DESTDIR$PREFIX
	mkdir -p "$into"/{bin,lib,include}
	made() { find . -name CMakeFiles -prune -o -name meson-private -prune -o "$@"; }
	made \( -name '*.so' -o -name '*.so.*' -o -name '*.a' \) ! -type d -exec cp --no-dereference --force --target-directory="$into/lib" {} ';'
	made -type f \( -name '*.h' -o -name '*.hh' -o -name '*.hpp' \) -exec cp --force --target-directory="$into/include" {} ';'
	[ ! -d include ] || cp --recursive --force include "$into"
	made -type f -perm -u+x ! -name '*.so*' -exec grep --quiet --perl-regexp '^\x7fELF' {} ';' -exec cp --force --target-directory="$into/bin" {} ';'
	made -type f -name '*.o' -print0 | sort -z | xargs -0 --no-run-if-empty ar qcsD "$into/lib/liblilygate-objects.a"
fi
