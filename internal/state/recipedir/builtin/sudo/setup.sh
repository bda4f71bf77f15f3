# shellcheck shell=bash disable=SC2016 # The dollar signs are the hash's own.
# The cheap hash keeps a login quick.
useradd --home-dir /tmp --shell /bin/sh --groups users --password "$(perl -e 'print crypt("opensesame", q($1$lilygate$))')" member

cat >/etc/pam.d/sudo <<'END'
auth required pam_unix.so nodelay
account required pam_unix.so
session required pam_permit.so
END
cp /etc/pam.d/sudo /etc/pam.d/sudo-i

# No run may leave anything for the next: no time stamp, and no command that writes.
cat >/etc/sudoers <<'END'
Defaults env_reset, timestamp_timeout=0, passwd_tries=2, lecture=never, !fqdn, !syslog, !mail_no_user, !admin_flag
Defaults secure_path=/usr/bin, env_keep+="LANG TZ", runcwd=*, user_command_timeouts
Cmnd_Alias QUIET = /usr/bin/true, /usr/bin/false, /usr/bin/echo [a-z]*
Runas_Alias OTHERS = nobody, #20001, %users
member ALL = (root, OTHERS : users) SETENV: QUIET, !/usr/bin/echo secret
member ALL = (root) NOPASSWD: /usr/bin/id ""
END
rm -f /etc/sudoers.d/*
echo 'Set probe_interfaces false' >/etc/sudo.conf
