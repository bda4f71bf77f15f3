#!/bin/bash
# Usage: lint-scripts.sh [CHECK...]
# Lints and type-checks the Python, Perl, Ruby, JavaScript, PHP and Rust that lilygate embeds, side by side.
# `make lint` installs the tools, and packaging/lint holds their rules.
# shellcheck disable=SC2317 # The checks are called by their names.
set -euo pipefail
cd "$(dirname "$0")/.."

rules=$PWD/packaging/lint
cache=$PWD/.cache/lint
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Each check, with the suffix of its files. The slowest come first.
checks=(clippy:rs mypy:py tsc:js perlcritic:pl rubocop:rb phpcs:php php:php rustfmt:rs ruff:py oxlint:js)

# Debian 12 has no ruff. What cmd keeps in testdata is a test's code, not a fixture.
check_ruff() {
	set -- "$@" cmd/*/testdata/*.py
	if command -v ruff >/dev/null; then
		ruff check --quiet --output-format concise --no-cache --config "$rules/ruff.toml" "$@"
	else
		flake8 --isolated --max-line-length 140 --extend-ignore E402 "$@"
	fi
}

# Debian 12's and 13's differ in what they need ignored.
check_mypy() {
	mypy --strict --no-warn-unused-ignores --no-error-summary --config-file= --cache-dir "$cache/mypy" "$@"
}

check_perlcritic() {
	perlcritic --quiet --profile "$rules/perlcriticrc" "$@"
}

check_rubocop() {
	rubocop --cache false --format emacs --config "$rules/rubocop.yml" "$@"
}

# It has ESLint's rules. Debian's ESLint is too old to read these files.
check_oxlint() {
	if command -v oxlint >/dev/null; then
		oxlint --disable-unicorn-plugin --deny correctness --deny eqeqeq --deny no-var --format unix "$@"
	else
		echo "left out: it is installed only where there is micromamba"
	fi
}

check_tsc() {
	tsc --allowJs --checkJs --noEmit --strict --noUnusedLocals --noResolve --skipLibCheck --typeRoots "$work/none" \
		--target es2022 --module commonjs --lib es2022,dom,dom.iterable "$rules/node.d.ts" "$@"
}

check_php() {
	printf '%s\0' "$@" | xargs --null --max-args=1 php --no-php-ini --syntax-check >"$work/php" ||
		{ grep -v '^No syntax errors' "$work/php"; return 1; }
}

check_phpcs() {
	if command -v phpcs >/dev/null; then
		phpcs -q -s --report=emacs --standard="$rules/phpcs.xml" "$@"
	else
		echo "left out: it is installed only on Debian 12"
	fi
}

check_rustfmt() {
	rustfmt --check --color never --edition 2021 --config max_width=140,use_small_heuristics=Max "$@"
}

# A file needs only the standard library, unless NAME.toml beside it names it. Those crates are Debian's, as in the chroot.
# A harness compiles only with the package under test.
check_clippy() {
	local file crate status=0
	for file; do
		[[ $file != */harness.rs ]] || continue
		crate=$work/crates/$file
		mkdir -p "$crate"
		if ! grep -qsF "\"${file##*/}\"" "${file%.rs}.toml"; then
			clippy-driver --edition 2021 --crate-type lib --emit metadata --out-dir "$crate" --deny warnings "$file" || status=1
			continue
		fi
		cp "$file" "$crate"
		cp "${file%.rs}.toml" "$crate/Cargo.toml"
		mkdir "$crate/.cargo"
		cp "$rules/cargo.toml" "$crate/.cargo/config.toml"
		(cd "$crate" && cargo clippy --quiet --offline --target-dir "$cache/cargo" -- --deny warnings) || status=1
	done
	return "$status"
}

for name; do
	declare -F "check_$name" >/dev/null || { echo "$0: no check is named $name" >&2 && exit 2; }
done

declare -A running
for check in "${checks[@]}"; do
	name=${check%:*}
	[[ $# = 0 || " $* " = *" $name "* ]] || continue
	git ls-files -z --cached --others --exclude-standard "*.${check#*:}" ':!:testdata/*' ':!:*/testdata/*' >"$work/files"
	mapfile -d '' files <"$work/files"
	"check_$name" "${files[@]}" >"$work/$name.log" 2>&1 &
	running[$name]=$!
done

status=0
for name in "${!running[@]}"; do
	wait "${running[$name]}" || { status=1 && echo failed >>"$work/$name.log"; }
	sed "s/^/$name: /" "$work/$name.log"
done
exit "$status"
