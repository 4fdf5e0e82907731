package paths

import (
	"path"
	"strings"
	"sync"
)

// A list's entries are told apart by their shape: "/etc/ssh" is that path and
// all beneath it; ".ssh" or ".git/hooks" is that name, or pair of names, at any
// depth.
const (
	accessPlaces = `
		/etc/ssh /etc/passwd /etc/passwd- /etc/shadow /etc/group /etc/gshadow /etc/subuid /etc/subgid /etc/sudoers /etc/sudoers.d
		/etc/sudo.conf /etc/doas.conf /etc/pam.d /etc/pam.conf /etc/security /etc/login.defs /etc/securetty /etc/shells /etc/nologin
		/etc/nsswitch.conf /etc/polkit-1 /etc/sssd /etc/krb5.conf /etc/ldap /etc/hosts.allow /etc/hosts.deny /etc/hosts.equiv
		/etc/ufw /etc/default/ufw /etc/default/ssh /etc/iptables /etc/nftables.conf /etc/nftables /etc/nftables.d /etc/firewalld
		/etc/sysconfig/iptables /etc/sysconfig/ip6tables /etc/sysconfig/sshd /etc/wireguard /etc/openvpn /etc/exports /etc/exports.d
		/etc/dropbear /etc/sysusers.d /run/sysusers.d /etc/userdb /etc/adduser.conf /etc/default/useradd /etc/samba/smb.conf /etc/rsyncd.conf
		.ssh .rhosts .shosts .k5login authorized_keys authorized_keys2 pg_hba.conf pg_ident.conf`

	startupPlaces = `
		/etc/anacrontab /var/spool/cron /var/spool/at /var/spool/anacron /etc/periodic /etc/incron.d
		/etc/systemd /run/systemd /lib/systemd /usr/lib/systemd /etc/init /etc/init.d /etc/inittab /etc/rc.local /etc/local.d
		/etc/conf.d /etc/runlevels /etc/sv /etc/service /etc/supervisor /etc/supervisord.conf /etc/supervisord.d /etc/monit
		/etc/profile /etc/profile.d /etc/bash.bashrc /etc/bashrc /etc/bash.bash_logout /etc/bash_completion /etc/bash_completion.d
		/etc/zsh /etc/fish /etc/csh.cshrc /etc/environment /etc/environment.d /etc/skel /etc/update-motd.d /etc/xdg /etc/vim
		/etc/logrotate.conf /etc/logrotate.d /etc/tmpfiles.d /etc/udev /etc/xinetd.d /etc/inetd.conf /etc/gitconfig /etc/aliases
		/etc/letsencrypt/renewal-hooks /etc/letsencrypt/renewal /etc/letsencrypt/cli.ini /etc/fail2ban/action.d /etc/cloud /etc/dhcp
		/etc/networkd-dispatcher /etc/kubernetes/manifests /var/lib/rancher/k3s/server/manifests /etc/containers/systemd /etc/needrestart
		.bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin .cshrc .kshrc
		.pam_environment .xprofile .xinitrc .vimrc .tmux.conf .forward .gitconfig .gitattributes .gitmodules .git .githooks .husky
		.curlrc .wgetrc .psqlrc .sqliterc .digrc .toprc .lesskey .rpmmacros .ripgreprc .selected_editor
		.config/systemd .config/autostart .config/fish .config/git .config/environment.d .config/curlrc .local/bin share/systemd`

	systemPlaces = `
		/usr /bin /sbin /lib /lib32 /lib64 /libx32 /boot /efi /snap /proc /sys /dev /swapfile /swap.img
		/etc/apt /etc/dpkg /etc/yum /etc/yum.conf /etc/yum.repos.d /etc/dnf /etc/rpm /etc/zypp /etc/apk /etc/pacman.conf /etc/pacman.d
		/var/lib/dpkg /var/lib/apt /var/lib/rpm /var/lib/dnf /var/lib/systemd /var/lib/cloud /var/cache/apt /etc/alternatives /etc/pip.conf
		/etc/docker /etc/containerd /etc/containers /var/lib/docker /var/lib/containerd /etc/kubernetes /etc/rancher /var/lib/kubelet
		/run/docker.sock /var/run/docker.sock /etc/default/docker
		/etc/fstab /etc/crypttab /etc/mtab /etc/lvm /etc/mdadm /etc/sysctl.conf /etc/sysctl.d /run/sysctl.d /run/udev /run/tmpfiles.d
		/etc/ld.so.preload /etc/ld.so.conf /etc/ld.so.conf.d /etc/ld.so.cache /etc/modules /etc/modules-load.d /etc/modprobe.d /etc/binfmt.d
		/etc/default/grub /etc/default/grub.d /etc/grub.d /etc/kernel /etc/initramfs-tools /etc/dracut.conf.d /etc/machine-id
		/etc/network /etc/netplan /etc/NetworkManager /etc/sysconfig/network-scripts /etc/resolv.conf /etc/dbus-1
		/etc/selinux /etc/apparmor /etc/apparmor.d /etc/audit /etc/ca-certificates /etc/ca-certificates.conf /etc/ssl/certs
		/etc/ssl/openssl.cnf /etc/pki/ca-trust .docker .kube`

	codePlaces = `
		.htaccess .user.ini Makefile makefile GNUmakefile Procfile Gemfile Rakefile Jenkinsfile package.json composer.json
		requirements.txt pyproject.toml node_modules site-packages .github/workflows .gitlab-ci.yml bin sbin cgi-bin`

	codeExtensions = `.sh .bash .zsh .ksh .fish .py .pyc .pth .pl .pm .rb .php .phtml .phar .js .mjs .cjs .ts .lua .cgi .jsp .jar .war .so .ko .awk .dockerfile`

	publicPlaces = `/var/www /srv/www /srv/http /usr/share/nginx/html /usr/share/caddy public_html public static uploads htdocs wwwroot`

	webConfigPlaces = `/etc/nginx /etc/openresty /etc/apache2 /etc/httpd /etc/caddy /etc/lighttpd nginx/conf.d sites-available sites-enabled`

	dataPlaces = `
		/var/lib/mysql /var/lib/postgresql /var/lib/pgsql /var/lib/mongodb /var/lib/mongo /var/lib/redis /var/lib/etcd
		/var/lib/elasticsearch /var/lib/clickhouse /var/lib/rabbitmq /var/lib/influxdb /var/lib/docker/volumes pg_wal pg_xlog`

	vitalPlaces = `/etc/passwd /etc/shadow /boot`

	closedPlaces = `
		/boot /dev /proc /sys /var/spool /bin /sbin /usr/bin /usr/sbin /usr/local/bin /usr/local/sbin
		/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- .ssh`
)

type lookup struct {
	trees, parts, extensions map[string]Class
	// aboveSecrets and aboveHomeSecrets hold the ancestors of secret places.
	aboveSecrets, aboveHomeSecrets map[string]bool
	// samples are secret places split at slashes, for patterns to be tried on.
	samples [][]string
}

var tables = sync.OnceValue(func() *lookup {
	t := &lookup{
		trees: map[string]Class{}, parts: map[string]Class{}, extensions: map[string]Class{},
		aboveSecrets: map[string]bool{"/home": true, "/proc": true, "/dev": true}, aboveHomeSecrets: map[string]bool{},
	}
	for class, list := range map[Class]string{
		Secret: systemSecrets + homeSecrets + secretFiles, Access: accessPlaces, Startup: startupPlaces, System: systemPlaces,
		Code: codePlaces, Public: publicPlaces, WebConfig: webConfigPlaces, Data: dataPlaces, Vital: vitalPlaces, Closed: closedPlaces,
	} {
		for place := range strings.FieldsSeq(list) {
			if place[0] == '/' {
				t.trees[place] |= class
			} else {
				t.parts[place] |= class
			}
		}
	}
	for class, list := range map[Class]string{
		Secret: secretExtensions, Code: codeExtensions, Startup: ".service .timer .socket", Data: ".db .sqlite .sqlite3 .rdb .ibd",
	} {
		for extension := range strings.FieldsSeq(list) {
			t.extensions[extension] |= class
		}
	}
	t.addSamples()
	return t
})

func (t *lookup) addSamples() {
	samples := strings.Fields(systemSecrets + ` /etc/ssh/ssh_host_rsa_key /etc/ssh/ssh_host_ed25519_key /etc/ssh/ssh_host_ecdsa_key
		/root/.ssh /home/user/.ssh /proc/1/environ /proc/self/environ /proc/1/root /proc/self/root`)
	for name := range strings.FieldsSeq(homeSecrets) {
		samples = append(samples, "/root/"+name)
		if dir := path.Dir(name); dir != "." && dir[0] == '.' {
			t.aboveHomeSecrets[dir] = true
		}
	}
	for _, sample := range samples {
		t.samples = append(t.samples, strings.Split(sample, "/"))
		for dir := sample; dir != "/"; {
			dir = path.Dir(dir)
			t.aboveSecrets[dir] = true
		}
	}
}
