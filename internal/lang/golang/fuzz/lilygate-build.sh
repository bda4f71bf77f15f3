#!/bin/bash
# Makes /opt/harness.so of the harness and the installed packages, and /opt/harness, which loads that.
# shellcheck source=internal/run/build/toolchain/lilygate-flavour.sh
. /lilygate/lilygate-flavour.sh

installed=/usr/share/gocode/src own=$work/own/src
mkdir -p "$own" "$work/src/lilygate/"{testing,harness}
sed -n "s,^$installed/\([^\t]*\)/[^/\t]*\t.*,\1,p" /lilygate/lilygate-sources | sort -u |
	(cd "$installed" && xargs --no-run-if-empty --delimiter='\n' cp --recursive --no-clobber --parents --target-directory="$own") || true
# The debug information is to name each file as the source tree does.
while IFS=$'\t' read -r file in_tree; do
	[[ $file != "$installed"/* ]] || { echo "//line $in_tree:1" && cat "$file"; } >"$own/${file#"$installed"/}"
done </lilygate/lilygate-sources
cp /lilygate/lilygate-testing.go.in "$work/src/lilygate/testing/testing.go"

# A harness that belongs to a package goes into it, or below it, where it may import what is internal.
root=$work/src package=lilygate/harness
if [ -s /lilygate/package ]; then
	root=$own package=$(</lilygate/package)
fi
edits=(-e '/^\/\/ *\(go:\|+\)build /s/.*//' -e 's,^\(import\|\)\(\s*\)"testing",\1\2"lilygate/testing",')
if [ "$root" != "$own" ] || grep -q '^package \w*_test\b' "$source"; then
	package+=/lilygate_harness edits+=(-e 's/^package \w*/package harness/')
else
	grep --files-with-matches --null '^func Fuzz\w*(' "$root/$package"/*.go | xargs --null rm -f || true
fi
mkdir -p "$root/$package/lilygate_main"
sed "${edits[@]}" "$source" >"$root/$package/lilygate_harness.go"
entries=$(sed -n 's/^func \(Fuzz\w*\)(.*/harness.\1,/p' "$source" | tr -d '\n')
sed "s,PACKAGE,$package,; s/ENTRIES/$entries/" /lilygate/lilygate-main.go.in >"$root/$package/lilygate_main/main.go"

flags=(-buildmode=c-shared -buildvcs=false -ldflags=-compressdwarf=false -o /opt/harness.so)
if [ "$flavour" = instrumented ]; then
	cp /lilygate/lilygate-hooks.c /lilygate/lilygate-afl.h "$root/$package/lilygate_main"
	flags+=(-tags=libfuzzer -gcflags=./...=-d=libfuzzer)
fi
export GOPATH=${own%/src}:$work:${installed%/src} GO111MODULE=off GOCACHE=$work/cache GOFLAGS='' CGO_ENABLED=1
export CGO_LDFLAGS=-Wl,--unresolved-symbols=ignore-all
cd "$own"
compile "$root/$package/lilygate_harness.go" go build "${flags[@]}" "$package/lilygate_main"
cc -o /opt/harness '-Wl,--export-dynamic-symbol=lilygate_*' "${driver[@]}" /lilygate/lilygate-go.c -ldl
