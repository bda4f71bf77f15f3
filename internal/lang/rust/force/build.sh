#!/bin/bash
# Usage: build.sh UNIT PROGRAM
set -euo pipefail
rm -rf unit program helper
mkdir program helper
cp --recursive --dereference "$1" unit
name=$(sed -n '/^name *=/{s/^[^"]*"\([^"]*\)".*/\1/p;q}' unit/Cargo.toml)
printf '\n[dependencies.lilygate]\npath = "../helper"\n' >>unit/Cargo.toml
cp force/helper.rs helper/lib.rs
cp force/helper-cargo.toml helper/Cargo.toml
sed "s/NAME/$name/" force/program-cargo.toml >program/Cargo.toml
echo 'extern crate unit as _; fn main() { lilygate::run() }' >program/main.rs

export CARGO_HOME=$PWD/home CARGO_TARGET_DIR=$PWD/target RUSTFLAGS=--cap-lints=allow
cargo build --manifest-path program/Cargo.toml --offline --quiet --message-format=short \
	--config 'source.crates-io.replace-with="debian"' --config 'source.debian.directory="/usr/share/cargo/registry"'
cp target/debug/program "$2"
