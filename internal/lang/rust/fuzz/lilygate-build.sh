#!/bin/bash
# Makes /opt/harness of the harness and the installed crate, with its default features.
# shellcheck source=internal/run/build/toolchain/lilygate-flavour.sh
. /lilygate/lilygate-flavour.sh

# The package's own code is compiled under the source tree's path, by which lilygate knows its lines.
registry=/usr/share/cargo/registry own=/build/source/lilygate
installed=$(sed -n "\\,^$registry/,{s,^\\($registry/[^/]*\\)/.*,\\1,p;q}" /lilygate/lilygate-sources)
mkdir -p "${own%/*}" stand-in
cp --recursive --dereference "${installed:?the package installs no crate}" "$own"
name=$(sed -n '/^name *=/{s/^[^"]*"\([^"]*\)".*/\1/p;q}' "$own/Cargo.toml")

# Generated calls go into the file that has their functions, since only the compiler knows by which path those are public.
if [ -f /lilygate/calls.rs ]; then
	cp /lilygate/calls.rs lilygate-calls.rs
	printf '\ninclude!("%s");\n' "$work/lilygate-calls.rs" >>"$own/$(</lilygate/file)"
else
	touch lilygate-calls.rs
fi
cp /lilygate/lilygate-libfuzzer.rs stand-in/lib.rs
cp /lilygate/lilygate-libfuzzer.toml stand-in/Cargo.toml
sed "s/NAME/$name/" /lilygate/lilygate-harness.toml >Cargo.toml
{
	sed 's/^#!\[no_main\]//' "$source"
	printf '\nextern crate %s as _;\n' "${name//-/_}"
} >lib.rs

flags=(--cap-lints=allow)
if [ "$flavour" = instrumented ]; then
	flags+=(-Copt-level=2 -Cdebuginfo=0 -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-{level=3,trace-pc-guard,trace-compares})
	driver+=(/lilygate/lilygate-rust.c '-Wl,--wrap=memcmp,--wrap=bcmp')
fi
# With a target, the flags are not for build scripts and macros.
target=$(rustc -vV | sed -n 's/^host: //p')
export CARGO_HOME=$work/home RUSTFLAGS=${flags[*]}
compile lilygate-calls.rs cargo build --offline --message-format=short --target="$target" \
	--config 'source.crates-io.replace-with="debian"' --config "source.debian.directory=\"$registry\""
cc -o /opt/harness "${driver[@]}" "target/$target/debug/libharness.a" -Wl,--gc-sections -ldl -lm
