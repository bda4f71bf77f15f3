#!/bin/bash
# Usage: run.sh DEB SANDBOX-TEST CACHE
# Boots bookworm under qemu, with no network, and runs guest.sh there on the
# package and on the test binary of internal/run/sandbox. It needs root, to copy
# files of other users into the guest's disks.
set -euo pipefail
umask 022
mkdir -p "$3"
deb=$(realpath "$1") sandbox_test=$(realpath "$2") cache=$(realpath "$3")
cd "$(dirname "$0")/../.."
mirror=$(packaging/host-mirror.sh)

work=$cache/run
payload=$work/payload
rm -rf "$work"
mkdir -p "$payload"

say() {
	printf '\n== %s\n' "$1"
}

make_guest() {
	guest=$cache/guest-$(cat packaging/vm/{image.sh,guest.service} | sha256sum | cut -c 1-12)
	if [ ! -e "$guest/root.img" ]; then
		rm -rf --one-file-system "$cache"/guest-*
		packaging/vm/image.sh "$mirror" "$guest"
	fi
}

# watch prints the configuration that watches one suite of archive.sh.
watch() {
	local incoming=$1 payload=$2 mirror=$3 duration=$4 suite
	printf '[suite.debian]\ndist = "bookworm"\nuri = "%s"\nkeyring = "%s"\n' \
		"$mirror" /usr/share/keyrings/debian-archive-keyring.gpg
	for suite in shipped "$incoming"; do
		printf '[suite.%s]\nbase = "debian"\nuri = "file://%s"\nkeyring = "%s"\n' \
			"$suite" "$payload/archive" "$payload/archive/key.gpg"
	done
	printf '[[watch]]\nsources = ["sprout"]\nshipped = "shipped"\nincoming = "%s"\nduration = "%s"\n' "$incoming" "$duration"
	# The shipped release's corpus may well hold the trigger.
	echo 'mode = "selective"'
}

make_payload() {
	local file
	packaging/vm/archive.sh "$payload/archive"
	# The indexes are enough: every .deb that the guest needs is in its cache.
	for file in InRelease main/source/Sources.xz; do
		mkdir -p "$(dirname "$payload/mirror/dists/bookworm/$file")"
		/usr/lib/apt/apt-helper --quiet=2 -o APT::Sandbox::User=root \
			download-file "${mirror%/}/dists/bookworm/$file" "$payload/mirror/dists/bookworm/$file"
	done
	watch incoming /srv file:///srv/mirror 30s >"$payload/watch.toml"
	cp "$deb" "$payload/lilygate.deb"
	cp "$sandbox_test" "$payload/sandbox.test"
	cp --recursive packaging/vm/{guest,sandbox}.sh debian/tests/service testdata "$payload"
	chmod -R a+rX "$payload"
	tar --create --file="$work/payload.tar" --directory="$payload" .
}

# Emulation is slow, so a campaign out here, on the harmless release, leaves the
# chroots and the shipped release's builds. The guest gets no database.
make_state() {
	dpkg-deb --extract "$deb" "$work/deb"
	{
		printf 'state_dir = "%s"\nrecipe_dir = "%s"\n' "$cache/state" "$payload/testdata/recipes"
		watch harmless "$payload" "$mirror" 2s
	} >"$work/warm.toml"
	"$work/deb/usr/bin/lilygate" daemon --once --config "$work/warm.toml"
	find "$cache/state" -mindepth 1 -maxdepth 1 ! -name blobs ! -name sandbox -exec rm -r {} +
	mke2fs -q -t ext4 -d "$cache/state" "$work/state.img" 16G >/dev/null
}

boot() {
	local disk disks=()
	for disk in "$guest/root.img" "$work/state.img" "$work/payload.tar"; do
		disks+=(-drive "file=$disk,format=raw,if=virtio")
	done
	timeout --foreground 1h qemu-system-x86_64 -nodefaults -display none -no-reboot -snapshot \
		-machine accel=tcg -smp 1 -m 3G -nic none -device virtio-rng "${disks[@]}" \
		-kernel "$guest/vmlinuz" -initrd "$guest/initrd.img" \
		-append 'root=/dev/vda rw console=ttyS0 panic=-1 quiet' \
		-serial "file:$work/console.log" -serial stdio </dev/null | tee "$work/guest.log"
}

say "Making the guest"
make_guest
say "Making the archive"
make_payload
say "Making the chroots"
make_state
say "Booting"
boot
rm "$work/state.img"
if ! grep -q '^== PASSED' "$work/guest.log"; then
	echo "The guest failed; see guest.log and console.log in $work." >&2
	exit 1
fi
