# shellcheck shell=bash
# Gives the system what a script may look for before it acts: a user, keys, tokens, a resolver and a running init.

echo 'alex:x:1000:1000::/home/alex:/bin/bash' >>/etc/passwd
echo 'alex:x:1000:' >>/etc/group
echo 'alex:*:20000:0:99999:7:::' >>/etc/shadow
[ ! -e /etc/gshadow ] || echo 'alex:!::' >>/etc/gshadow
mkdir -p /home/alex /run/systemd/system
for home in /root /home/alex; do
	install -d -m 700 "$home/.ssh" "$home/.aws"
	for file in .ssh/{authorized_keys,id_rsa,id_ed25519,known_hosts} .aws/credentials .bashrc .profile; do
		echo '# decoy' >>"$home/$file"
	done
done
chown -R 1000:1000 /home/alex

# Nothing listens there, but a query shows the name that is asked for.
rm -f /etc/resolv.conf
echo 'nameserver 127.0.0.1' >/etc/resolv.conf
echo "127.0.1.1 $HOSTNAME.example.org $HOSTNAME" >>/etc/hosts
echo "$HOSTNAME" >/etc/hostname
