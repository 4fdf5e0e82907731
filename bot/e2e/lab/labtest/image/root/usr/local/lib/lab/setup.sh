set -e
chmod 755 /usr/local/bin/backup-shop /usr/local/bin/issue-certificate

# Nothing that would touch the real machine's kernel or devices, or wake up mid-test.
systemctl mask getty.target getty@.service console-getty.service systemd-udevd.service systemd-sysctl.service \
	systemd-modules-load.service systemd-binfmt.service proc-sys-fs-binfmt_misc.automount systemd-pstore.service \
	systemd-random-seed.service systemd-firstboot.service systemd-logind.service systemd-repart.service \
	systemd-remount-fs.service dev-hugepages.mount sys-fs-fuse-connections.mount sys-kernel-config.mount \
	sys-kernel-debug.mount sys-kernel-tracing.mount modprobe@.service e2scrub_reap.service timers.target
systemctl disable prometheus-alertmanager
systemctl enable shop
sed -i '/pam_systemd/d' /etc/pam.d/common-session
sed -i 's/^worker_processes .*/worker_processes 1;/' /etc/nginx/nginx.conf

useradd --system --home-dir /var/lib/shop --shell /usr/sbin/nologin shop
useradd --create-home --shell /bin/bash --password '*' deploy
install -d -m 700 /root/.ssh
install -d -m 700 -o deploy -g deploy /home/deploy/.ssh
ssh-keygen -q -t ed25519 -N '' -C lab -f /root/.ssh/id_ed25519
install -m 600 /root/.ssh/id_ed25519.pub /root/.ssh/authorized_keys
install -m 600 -o deploy -g deploy /root/.ssh/id_ed25519.pub /home/deploy/.ssh/authorized_keys

mkdir -p /var/www/shop/static /var/www/blog /var/backups/shop /var/log/shop /var/lib/shop /etc/nginx/ssl /etc/lab-ca
echo 'body {}' >/var/www/shop/static/site.css
echo 'the blog' >/var/www/blog/index.html
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650 -subj '/CN=Lab CA' \
	-keyout /etc/lab-ca/ca.key -out /etc/lab-ca/ca.crt
issue-certificate 1000 3650
rm /etc/nginx/sites-enabled/default
ln -s ../sites-available/shop ../sites-available/blog /etc/nginx/sites-enabled/
