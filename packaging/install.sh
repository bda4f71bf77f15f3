#!/bin/bash
# Usage: install.sh DESTDIR PREFIX UNITDIR
# Installs what make build and make manual left in bin, with the service's files.
set -euo pipefail
destdir=$1 prefix=$2 unitdir=$3
root=$destdir$prefix

put() {
	install -D -m 644 "$@"
}

install -D bin/lilygate "$root/bin/lilygate"
install -D packaging/add-subids.sh "$root/share/lilygate/add-subids"
find bin/share -type f -printf '%P\n' | while read -r file; do
	put "bin/share/$file" "$root/share/$file"
done
put -t "$root/share/doc/lilygate" CHANGELOG.md docs/*.md docs/*.png
put -t "$root/share/doc/lilygate/examples" packaging/ci/*.yml configs/worker.toml configs/nats-server.conf configs/alerts.yml
cp --recursive configs/setups "$root/share/doc/lilygate/examples"

put -t "$destdir$unitdir" systemd/*.service systemd/lilygate.socket
sed -i "s|=/usr/bin/lilygate |=$prefix/bin/lilygate |" "$destdir$unitdir"/lilygate*.service
put systemd/lilygate.sysusers "$root/lib/sysusers.d/lilygate.conf"
put -t "$root/lib/systemd/catalog" systemd/lilygate.catalog

config=$destdir/etc/lilygate/lilygate.toml
if [ -z "$destdir" ] && [ ! -w /etc ]; then
	echo "Left out $config, which only the service needs and only root can write." >&2
elif [ ! -e "$config" ]; then
	put configs/lilygate.toml "$config"
fi
