#!/bin/bash
# Usage: setup.sh [test|test-quick|lint|bench|deb|test-systemd]
# Installs what a Debian machine lacks to build and run lilygate, and for the
# named chore. It uses sudo only if something is missing.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(ca-certificates debian-archive-keyring dpkg-dev mmdebstrap uidmap util-linux xz-utils)
case ${1-} in
test) packages+=(aptly autoconf automake bzip2 chromium clang-19 g++ gcc git gpg gpg-agent libc6-dev lld-19 nats-server openssl python3-aiosmtpd reprepro) ;;
test-quick) packages+=(bzip2 clang-19 g++ gcc git libc6-dev lld-19 nats-server openssl python3-aiosmtpd reprepro) ;;
lint)
	packages+=(git libperl-critic-perl librust-syn-dev man-db mypy node-typescript php-cli rubocop shellcheck systemd)
	# Debian 13 has no linter for PHP.
	! grep -qx VERSION_CODENAME=bookworm /etc/os-release || packages+=(php-codesniffer)
	command -v micromamba >/dev/null || packages+=(flake8)
	# A toolchain from rustup serves as well, and Debian's is large.
	{ cargo clippy --version && rustfmt --version; } &>/dev/null || packages+=(cargo rust-clippy rustfmt)
	;;
bench) packages+=(gcc git libc6-dev lld-19 nats-server piuparts python3-apt) ;;
deb) packages+=(build-essential debhelper lintian pkgconf systemd) ;;
test-systemd) packages+=(apt-utils e2fsprogs gpg gpg-agent qemu-system-x86) ;;
esac

as_root() {
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

install_packages() {
	local missing=() package
	for package; do
		if [ "$(dpkg-query --show --showformat="\${db:Status-Status}" "$package" 2>/dev/null)" != installed ]; then
			missing+=("$package")
		fi
	done
	[ ${#missing[@]} != 0 ] || return 0
	echo "Installing ${missing[*]}" >&2
	# One broken third-party source must not stop the rest.
	as_root apt-get update --quiet=2 || true
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install --quiet=2 --no-install-recommends "${missing[@]}" >/dev/null
}

# Any Go can fetch a newer one as a module, checked against the checksum database.
install_go() {
	local wanted have toolchain
	wanted=$(sed -n 's/^go //p' go.mod)
	have=$(cd / && GOTOOLCHAIN=local go env GOVERSION 2>/dev/null) || install_packages golang-go
	have=${have#go}
	if [ -n "$have" ] && dpkg --compare-versions "${have%% *}" ge "$wanted"; then
		return
	fi
	wanted=$(sed -n 's/^toolchain //p' go.mod)
	echo "Installing $wanted under .cache" >&2
	toolchain=golang.org/toolchain@v0.0.1-$wanted.linux-$(cd / && go env GOHOSTARCH)
	(cd / && go mod download "$toolchain")
	toolchain=$(cd / && go env GOMODCACHE)/$toolchain
	rm -rf .cache/go
	mkdir -p .cache
	cp --recursive --no-preserve=mode "$toolchain" .cache/go
	chmod +x .cache/go/bin/* .cache/go/pkg/tool/*/*
	find .cache/go/src -name _go.mod -execdir cp _go.mod go.mod ';'
}

has_subordinate_ids() {
	awk -F: -v user="$(id -un)" -v id="$(id -u)" \
		'($1 == user || $1 == id) && $3 >= 65536 { found = 1 } END { exit !found }' "$1" 2>/dev/null
}

install_packages "${packages[@]}"
install_go
# Root needs no entry: it can map any ids.
if [ "$(id -u)" != 0 ] && ! { has_subordinate_ids /etc/subuid && has_subordinate_ids /etc/subgid; }; then
	as_root packaging/add-subids.sh "$(id -un)"
fi
