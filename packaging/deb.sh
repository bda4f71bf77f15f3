#!/bin/bash
# Usage: deb.sh DIR
# Leaves the source package, with its Go modules vendored, and the .deb in DIR.
set -euo pipefail
mkdir -p "$1"
out=$(realpath "$1")
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tree=$work/lilygate
mkdir "$tree"
tar --create --anchored --exclude=./{.git,.cache,bin,dist,vendor} . | tar --extract --no-same-owner --directory="$tree"
cd "$tree"

# debhelper hides the home directory, and Go's cache with it.
GOCACHE=$(go env GOCACHE)
export GOCACHE
go mod vendor
packaging/copyright.sh >>debian/copyright

# setup.sh has provided Go, which dpkg may not know of.
dpkg-checkbuilddeps -d "$(sed -n 's/^Build-Depends: //p' debian/control | sed 's/golang-go[^,]*, //')"
dpkg-buildpackage --no-sign --no-check-builddeps
lintian --fail-on error ../lilygate_*.changes

rm -f "$out"/lilygate_*
mv ../lilygate_* "$out"
ls "$out"/lilygate_*.deb
