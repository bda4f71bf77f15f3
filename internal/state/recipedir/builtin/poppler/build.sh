#!/bin/bash
# Builds the core library and its C++ interface, with no toolkit, tool or system font.
# Poppler would put its own -O2 after CFLAGS.
sed -i '/_FLAGS_RELEASE/s/-O2 //' cmake/modules/PopplerMacros.cmake
off=(BUILD_{CPP,GTK,MANUAL,QT5,QT6}_TESTS ENABLE_{BOOST,GLIB,GPGME,LCMS,LIBCURL,LIBTIFF,NSS3,QT5,QT6,UTILS} WITH_NSS3)
options=("${off[@]/#/-D}")
cmake -S . -B trimmed -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_INSTALL_LIBDIR=lib \
	-DCMAKE_INSTALL_RPATH="$PREFIX/lib" -DFONT_CONFIGURATION=generic -DENABLE_CMS=none "${options[@]/%/=OFF}"
make -C trimmed install
