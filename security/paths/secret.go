package paths

import (
	"path"
	"slices"
	"strings"
)

// systemSecrets are the fixed places that hold only credentials.
const systemSecrets = `
	/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/security/opasswd
	/var/backups/shadow /var/backups/shadow.bak /var/backups/gshadow /var/backups/gshadow.bak
	/etc/ssl/private /etc/pki/tls/private /etc/pki/CA/private
	/etc/letsencrypt/archive /etc/letsencrypt/keys /etc/letsencrypt/accounts
	/etc/wireguard /etc/ipsec.secrets /etc/ipsec.d/private /etc/swanctl/private /etc/ppp/chap-secrets /etc/ppp/pap-secrets
	/etc/NetworkManager/system-connections /etc/wpa_supplicant /var/lib/tailscale /etc/openvpn/easy-rsa/pki/private
	/etc/mysql/debian.cnf /etc/pgbouncer/userlist.txt /etc/redis/users.acl /etc/dovecot/private /etc/dovecot/users
	/etc/postfix/sasl_passwd /etc/postfix/sasl_passwd.db /etc/postfix/sasl /etc/exim4/passwd.client /etc/msmtprc /etc/ssmtp/ssmtp.conf
	/etc/apt/auth.conf /etc/apt/auth.conf.d /etc/krb5.keytab /etc/sssd/sssd.conf /etc/ldap.secret /etc/passwd-s3fs
	/etc/credstore /etc/credstore.encrypted /var/lib/systemd/credential.secret /run/credentials /run/secrets /var/run/secrets
	/etc/kubernetes/admin.conf /etc/kubernetes/super-admin.conf /etc/kubernetes/kubelet.conf
	/etc/kubernetes/controller-manager.conf /etc/kubernetes/scheduler.conf
	/etc/rancher/k3s/k3s.yaml /etc/rancher/rke2/rke2.yaml /etc/rancher/node/password
	/var/lib/rancher/k3s/server/token /var/lib/rancher/k3s/server/node-token /var/lib/rancher/k3s/server/cred
	/var/lib/rancher/rke2/server/token /var/lib/rancher/rke2/server/node-token /var/lib/kubelet/pki /var/lib/docker/swarm
	/etc/gitlab/gitlab-secrets.json /etc/gitlab/initial_root_password /etc/gitlab-runner/config.toml
	/etc/ceph/ceph.client.admin.keyring /etc/pve/priv /etc/bind/rndc.key /etc/davfs2/secrets
	/etc/nut/upsd.users /etc/shadowsocks-libev /var/lib/cloud/instance/user-data.txt /var/lib/jenkins/credentials.xml
	/var/lib/jenkins/secrets /etc/dbconfig-common /var/lib/samba/private /var/cache/debconf/passwords.dat
	/var/lib/k0s/pki /var/lib/rancher/k3s/server/db /var/lib/rancher/rke2/server/db /var/lib/etcd`

// homeSecrets are the same for an account, relative to its home directory.
const homeSecrets = `
	.gnupg .password-store .aws/credentials .aws/sso .aws/cli .azure .config/gcloud .config/doctl .config/hcloud .config/gh .config/hub
	.config/glab-cli .config/rclone .config/sops .config/op .oci .kube .dockercfg .docker/config.json containers/auth.json .terraform.d
	.netrc .pgpass .pg_service.conf .my.cnf .mylogin.cnf .git-credentials git/credentials .npmrc .pypirc .gem/credentials
	.cargo/credentials .cargo/credentials.toml .m2/settings.xml .composer/auth.json .vault-token .s3cfg .boto .passwd-s3fs
	.msmtprc .fetchmailrc .smbcredentials .erlang.cookie .google_authenticator .cloudflared .secrets .acme.sh/account.conf
	.config/age borg/keys .config/helm .config/filezilla .mc/config.json .linode-cli .fly/config.yml .ansible_vault
	.terraformrc .yarnrc.yml .gradle/gradle.properties .vnc/passwd .muttrc
	.ash_history .sh_history .sqlite_history .node_repl_history .dbshell .mongodb .bash_history .zsh_history .mysql_history .psql_history .rediscli_history .python_history`

// secretFiles are recognised by name wherever they are.
const secretFiles = `
	.ssh .env .envrc cloudflare.ini .htpasswd htpasswd .htdigest wp-config.php LocalSettings.php configuration.php local_settings.py default/settings.php
	etc/env.php config/database.yml config/parameters.yml config/config.php credentials.yml.enc llm_keys.json mcp_secrets.json
	tokens.json token.json auth.json acme.json rclone.conf kubeconfig terraform.tfstate terraform.tfvars vault.yml .vault_pass
	initialAdminPassword serviceaccount/token secrets credentials kubernetes.io~secret config.v2.json fish_history
	restic/env openvpn/auth.txt mosquitto/passwd samba/smbpasswd chrony.keys ntp.keys ddclient.conf`

const secretExtensions = `.pem .key .p12 .pfx .p8 .jks .keystore .ppk .kdbx .keytab .keyring .keyfile .private .psk .pwd .pass .password
	.ovpn .env .tfstate .tfvars .kubeconfig .secret .secrets .token .htpasswd`

// SecretPlaces lists where credentials are known to be kept, for a sandbox to
// hide: files and directories, as patterns for filepath.Glob. Homes outside
// /root and /home are passed in. A match that Of does not call Secret, such as
// a public key, should stay visible.
func SecretPlaces(homes ...string) []string {
	places := append(strings.Fields(systemSecrets), "/etc/ssh/ssh_host_*_key")
	homes = append([]string{"/root", "/home/*"}, slices.DeleteFunc(slices.Clone(homes), func(home string) bool {
		return home == "" || IsHome(home)
	})...)
	for _, home := range homes {
		places = append(places, path.Join(home, ".ssh/*"))
		for name := range strings.FieldsSeq(homeSecrets) {
			if name[0] != '.' {
				name = ".config/" + name
			}
			places = append(places, path.Join(home, name))
		}
	}
	return places
}

// HoldsSecrets reports whether reading everything beneath dir would reach a
// known secret place. dir may be a shell pattern.
func HoldsSecrets(dir string) bool {
	dir = OnHost(dir)
	if parts := strings.Split(dir, "/"); strings.ContainsAny(dir, "*?[") && slices.ContainsFunc(tables().samples, func(sample []string) bool {
		return len(parts) < len(sample) && reaches(parts, sample[:len(parts)])
	}) {
		return true
	}
	if IsHome(dir) || tables().aboveSecrets[dir] || Of(dir).Has(Secret) {
		return true
	}
	if path.Dir(dir) == "/proc" {
		return dir == "/proc/self" || dir == "/proc/thread-self" || strings.ContainsAny(path.Base(dir)[:1], "0123456789*?[")
	}
	return tables().aboveHomeSecrets[path.Base(dir)] || isKeyDirectory(path.Base(dir)) && dir != "/etc/ssl/certs" || Within(dir, "/etc/letsencrypt/live")
}

// isKeyDirectory recognises the names of directories where private keys are usual.
func isKeyDirectory(name string) bool {
	return slices.Contains([]string{"ssl", "tls", "pki", "certs", "certificates", "keys", "private"}, name)
}

// MatchesSecret reports whether a shell pattern reaches into a known secret
// place or spells out a secret's name. A bare * in an ordinary directory does
// neither.
func MatchesSecret(pattern string) bool {
	pattern = strings.ReplaceAll(OnHost(pattern), "[!", "[^")
	if Of(pattern).Has(Secret) || NamesSecret(path.Base(pattern)) {
		return true
	}
	parts := strings.Split(pattern, "/")
	if holdsNoSecret(parts[len(parts)-1]) {
		return false
	}
	if len(parts) > 2 && HoldsSecrets(path.Dir(pattern)) && (isKeyDirectory(parts[len(parts)-2]) || Within(pattern, "/etc/letsencrypt")) && matches(parts[len(parts)-1], "server.key") {
		return true
	}
	if len(parts) > 3 && parts[1] == "home" {
		parts = append([]string{"", "root"}, parts[3:]...)
	}
	return slices.ContainsFunc(tables().samples, func(sample []string) bool { return reaches(parts, sample) })
}

// reaches reports whether the pattern matches the sample or something in it.
func reaches(pattern, sample []string) bool {
	if len(pattern) < len(sample) {
		return false
	}
	for i, name := range sample {
		if !matchName(pattern[i], name) {
			return false
		}
	}
	return true
}

// NamesSecret reports whether a pattern for one file name singles out secrets,
// as *.pem, id_* and .e?v do.
func NamesSecret(pattern string) bool {
	if strings.Trim(pattern, "*?") == "" || pattern == "*.*" {
		return false
	}
	if Of("/" + strings.Trim(pattern, "*")).Has(Secret) {
		return true
	}
	for name := range strings.FieldsSeq(".env .env.local .pgpass .netrc .my.cnf id_rsa id_ed25519 id_ecdsa shadow credentials ssh_host_rsa_key") {
		if matches(pattern, name) {
			return true
		}
	}
	if strings.HasPrefix(pattern, "wp-") && matches(pattern, "wp-config.php") {
		return true
	}
	extension := path.Ext(pattern)
	return strings.Trim(extension, ".*") != "" && (matches(extension, ".pem") || matches(extension, ".key")) ||
		strings.HasPrefix(pattern, "*") && (matches(pattern, "_.pem") || matches(pattern, "_.key"))
}

// matchName follows the shell, where a wildcard does not match a leading dot.
func matchName(pattern, name string) bool {
	return (!strings.HasPrefix(name, ".") || strings.HasPrefix(pattern, ".")) && matches(pattern, name)
}

func matches(pattern, name string) bool {
	ok, _ := path.Match(pattern, name) // a malformed pattern is plain text to the shell
	return ok
}

func secretName(name string) bool {
	if holdsNoSecret(name) {
		return false
	}
	if strings.HasPrefix(name, ".env.") || strings.HasPrefix(name, ".env-") || strings.HasPrefix(name, ".env_") {
		return true
	}
	for _, prefix := range []string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "privkey", "privatekey", "client_secret"} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	extension := path.Ext(name)
	stem := strings.TrimPrefix(strings.TrimSuffix(name, extension), ".")
	if stem == "" {
		stem, extension = strings.TrimPrefix(name, "."), ""
	}
	switch extension {
	case "", ".json", ".yml", ".yaml", ".toml", ".ini", ".txt", ".conf", ".cnf", ".xml", ".properties":
	default:
		return false
	}
	switch stem[strings.LastIndexAny(stem, "-_.")+1:] {
	case "secret", "secrets", "credentials", "creds", "passwords", "apikey", "tfvars":
		return true
	case "password", "passphrase", "pass", "token", "key", "keyfile":
		return (extension == "" || extension == ".txt" || extension == ".json") && stem != "common-password" && stem != "apt-key"
	}
	return extension == ".json" && (strings.Contains(stem, "service-account") || strings.Contains(stem, "service_account"))
}

// holdsNoSecret recognises the public halves and templates kept among secrets.
func holdsNoSecret(name string) bool {
	switch path.Ext(name) {
	case ".pub", ".example", ".sample", ".template", ".dist", ".crt":
		return true
	}
	return name == "authorized_keys" || name == "authorized_keys2" || name == "known_hosts"
}

// withoutCopySuffix takes one step from the name of a backup towards that of
// its original: it drops an ending such as .bak2, -old, .gz or a part of a date.
func withoutCopySuffix(name string) string {
	const longestName = 255
	cut := strings.LastIndexAny(name, ".-_~")
	if cut < 0 || len(name) > longestName {
		return name
	}
	switch strings.TrimRight(name[cut+1:], "0123456789") {
	case "", "bak", "bkp", "backup", "old", "orig", "save", "swp", "tmp", "new", "copy", "prev", "rpmsave", "gz", "xz", "bz", "zst":
		return name[:cut]
	}
	return name
}

// ofProcess finds the entries of /proc that show a process's environment,
// memory or private view of the file system.
func ofProcess(file string) Class {
	parts := strings.Split(file, "/")[2:]
	if len(parts) > 3 && parts[1] == "task" {
		parts = parts[2:]
	}
	switch {
	case parts[0] == "kcore":
		return Secret
	case len(parts) < 2 || parts[0] == "sys" || parts[0] == "net":
		return 0
	}
	for _, private := range []string{"environ", "root", "cwd", "mem", "fd", "map_files"} {
		if matches(parts[1], private) {
			return Secret
		}
	}
	return 0
}
