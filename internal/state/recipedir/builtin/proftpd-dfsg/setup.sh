# shellcheck shell=bash
# A session can write only under /tmp, which each traced run starts without.
# The cheap hash keeps a login quick.
useradd --home-dir /tmp --shell /bin/sh --password "$(perl -e 'print crypt("secret", "lg")')" member
id ftp || useradd --home-dir /srv/ftp ftp
install -d -o root -g root /srv/ftp /srv/ftp/pub
echo 'Welcome, %U, at %T.' >/srv/ftp/.message
printf 'one line\nand another\n' >/srv/ftp/pub/readme.txt
ln -s pub/readme.txt /srv/ftp/link

cat >/etc/proftpd/lilygate.conf <<'END'
ServerType inetd
ServerName lilygate
DefaultAddress 127.0.0.1
DefaultServer on
SocketBindTight off
UseIPv6 off
UseReverseDNS off
User nobody
Group nogroup
ScoreboardFile off
SystemLog none
TransferLog none
WtmpLog off
MaxLoginAttempts 8
AuthOrder mod_auth_unix.c
RequireValidShell off
AllowOverwrite on
AllowStoreRestart on
DisplayChdir .message
<IfModule mod_delay.c>
  DelayEngine off
</IfModule>
<IfModule mod_ctrls.c>
  ControlsEngine off
</IfModule>
<Anonymous /srv/ftp>
  User ftp
  Group nogroup
  UserAlias anonymous ftp
  DisplayLogin .message
</Anonymous>
END
