# shellcheck shell=bash
# A session can write only under /tmp, which each traced run starts without.
# The cheap hash keeps a login quick.
useradd --home-dir /tmp --shell /bin/sh --password "$(perl -e 'print crypt("secret", "lg")')" member
id ftp || useradd --home-dir /srv/ftp ftp
install -d /srv/ftp/pub /var/run/vsftpd/empty
echo 'Welcome.' >/srv/ftp/.message
printf 'one line\nand another\n' >/srv/ftp/pub/readme.txt
ln -s pub/readme.txt /srv/ftp/link

cat >/etc/pam.d/vsftpd <<'END'
auth required pam_unix.so nodelay
account required pam_unix.so
END

# Its own namespaces and filter cannot be made inside the sandbox.
cat >/etc/vsftpd-lilygate.conf <<'END'
listen=NO
isolate=NO
isolate_network=NO
seccomp_sandbox=NO
secure_chroot_dir=/var/run/vsftpd/empty
pam_service_name=vsftpd
delay_failed_login=0
max_login_fails=8
anonymous_enable=YES
anon_root=/srv/ftp
local_enable=YES
write_enable=YES
anon_upload_enable=YES
anon_mkdir_write_enable=YES
anon_other_write_enable=YES
ascii_upload_enable=YES
ascii_download_enable=YES
dirmessage_enable=YES
text_userdb_names=YES
hide_file={*.secret,hidden}
deny_file={*.key,denied}
xferlog_enable=YES
log_ftp_protocol=YES
vsftpd_log_file=/dev/null
END
