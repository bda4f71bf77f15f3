#!/bin/bash
# Usage: build.sh UNIT PROGRAM
set -euo pipefail
unit=$1 installed=/usr/share/gocode
package=${unit#"$installed"/src/}
export GOPATH=$installed:$PWD GO111MODULE=off GOCACHE=$PWD/cache GOFLAGS=''
install -D fuzz/lilygate-testing.go.in src/lilygate/testing/testing.go
install -D force/force.go.in src/lilygate/force/force.go

# Files are initialized in the order of their names. The main package is below the unit, which may be internal.
last=$unit/zzzz_lilygate.go main=$unit/lilygate_main
trap 'rm -rf "$last" "$main"' EXIT
name=$(go list -e -f '{{.Name}}' "$package")
sed "s/^package unit/package $name/" force/unit.go.in >"$last"
if [ "$name" != main ]; then
	mkdir "$main"
	printf 'package main\nimport _ "%s"\nfunc main() {}\n' "$package" >"$main/main.go"
	package+=/${main##*/}
fi
go build -buildvcs=false -gcflags=-e -ldflags='-s -w' -o "$2" "$package"
