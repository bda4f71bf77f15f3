#!/bin/bash
# Usage: image.sh MIRROR DIR
# Makes the guest in DIR: vmlinuz, initrd.img and root.img. It has what the
# package depends on, and at boot runs what its third disk holds.
set -euo pipefail
mirror=$1 dir=$2
here=$(dirname "$(realpath "$0")")

rm -rf --one-file-system "$dir/root"
mkdir -p "$dir"
# The mounts that mmdebstrap makes end with this namespace.
# shellcheck disable=SC2016 # mmdebstrap gives each hook its argument.
unshare --mount mmdebstrap --mode=root --variant=apt --dpkgopt=force-unsafe-io \
	--include=linux-image-cloud-amd64,systemd-sysv,udev,dbus,jq \
	--include=ca-certificates,mmdebstrap,procps,uidmap,xz-utils \
	--customize-hook="copy-in '$here/guest.service' /etc/systemd/system" \
	--customize-hook='chroot "$1" systemctl enable guest.service' \
	--customize-hook='echo guest >"$1/etc/hostname"' \
	bookworm "$dir/root" "$mirror"

cp "$dir"/root/boot/vmlinuz-* "$dir/vmlinuz"
cp "$dir"/root/boot/initrd.img-* "$dir/initrd.img"
mke2fs -q -F -t ext4 -d "$dir/root" "$dir/root.new" 2G
rm -rf --one-file-system "$dir/root"
mv "$dir/root.new" "$dir/root.img"
