#!/bin/bash
# Compiles the parser, against the crates that Debian has installed.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$here/parse.rs" "$work"
cp "$here/parse.toml" "$work/Cargo.toml"
cd "$work"
CARGO_HOME=$work/home cargo build --quiet --offline \
	--config 'source.crates-io.replace-with="debian"' --config 'source.debian.directory="/usr/share/cargo/registry"'
install -s target/debug/parse-rust "$here"
