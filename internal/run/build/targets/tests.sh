#!/bin/bash
# Usage: tests.sh SECONDS [INSTALLED-ELF-FILE...]
# Runs a built tree's test suite and autopkgtests, and records in /build/recorded how
# they start the package's programs. Whether they pass is of no account.
set -uo pipefail
shopt -s nullglob
seconds=$1
shift
mkdir -p /build/recorded/shipped
for file; do
	ln -sf "$file" /build/recorded/shipped/
done
cc -O2 -shared -fPIC /lilygate/lilygate-recorder.c -o /tmp/recorder.so || exit

recorded() {
	local limit=$1
	shift
	LD_PRELOAD=/tmp/recorder.so timeout --kill-after=2 "$limit" "$@" 2>&1 | tail --bytes=20000 &
	# A test may leave a child that holds the pipe open.
	timeout $((limit + 3)) tail --sleep-interval=0.1 --pid=$! --follow /dev/null
}

# Prints the directory of the shallowest file of a name.
home_of() {
	find . -maxdepth 3 -name "$1" -printf '%d %h\n' | sort -n | sed -n '1s/^[0-9]* //p'
}

cd /build/source || exit
meson=$(home_of meson-info) cmake=$(home_of CTestTestfile.cmake) make=$(home_of config.status)
if [ -n "$meson" ]; then
	recorded "$seconds" meson test -C "$meson"
elif [ -n "$cmake" ]; then
	recorded "$seconds" env --chdir="$cmake" ctest
else
	for goal in check test; do
		if make -C "${make:-.}" --question "$goal" >/dev/null 2>&1 || [ $? = 1 ] || grep -qs "^$goal *:" "${make:-.}/Makefile"; then
			recorded "$seconds" make -C "${make:-.}" --keep-going "$goal"
			break
		fi
	done
fi
if [ -f debian/tests/control ]; then
	export AUTOPKGTEST_TMP=/tmp/autopkgtest ADTTMP=/tmp/autopkgtest AUTOPKGTEST_ARTIFACTS=/tmp/autopkgtest
	mkdir -p "$AUTOPKGTEST_TMP"
	chmod -R u+x debian/tests
	sed -nE 's/^Test-Command: *//Ip; /^Tests:/I{s/^[^:]*://; s/[ ,]+/; debian\/tests\//g; s/^; //p}' debian/tests/control |
		grep -v 'dpkg-buildpackage\|debian/rules\|dh_auto' >/tmp/autopkgtests
	recorded $((seconds / 3)) bash /tmp/autopkgtests
fi

# Without the tree's copies, a test loads the libraries that are installed.
for file; do
	name=${file##*/}
	[[ $name != lib*.so* ]] || find . -name "${name%%.so*}.so*" -delete
done
exit 0
