package fuse

import (
	"path"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/security/paths"
)

// server is a program whose configuration the fuse knows.
type server struct {
	// units are its names under systemd, and roots where its configuration lies.
	units, roots []string
	// validator names the check of that configuration, and is its command unless script is set.
	validator, script string
	// reload makes it read its configuration where no unit runs it; process
	// must be running for that, if it is named.
	reload, process string
	// web servers have sites. A mistake in a gatekeeper can lock people out.
	web, gatekeeper bool
}

// validateCaddy runs as the service's user. Validating creates any new log file,
// and one that belonged to root would then keep Caddy from starting.
const validateCaddy = `user=$(systemctl show --value -p User caddy 2>/dev/null)
if [ -n "$user" ] && [ "$(id -u)" = 0 ]; then set -- runuser -u "$user" --; fi
"$@" caddy validate --config /etc/caddy/Caddyfile`

func servers() []server {
	return []server{
		{units: []string{"nginx"}, roots: []string{"/etc/nginx"}, validator: "nginx -t", reload: "nginx -s reload", process: "nginx", web: true},
		{
			units: []string{"apache2", "httpd", "apache", "apachectl"}, roots: []string{"/etc/apache2", "/etc/httpd"},
			validator: "apachectl configtest", reload: "apachectl graceful", process: "apache2|httpd", web: true,
		},
		{
			units: []string{"caddy"}, roots: []string{"/etc/caddy"}, validator: "caddy validate --config /etc/caddy/Caddyfile",
			reload: "caddy reload --config /etc/caddy/Caddyfile", process: "caddy", web: true, script: validateCaddy,
		},
		{units: []string{"haproxy"}, roots: []string{"/etc/haproxy"}, validator: "haproxy -c -f /etc/haproxy/haproxy.cfg", web: true},
		{
			units: []string{"postfix"}, roots: []string{"/etc/postfix"}, validator: "postfix check", reload: "postfix reload", process: "master",
			script: "postconf -n >/dev/null && postfix check", // postfix itself explains only to the system log
		},
		{
			units: []string{"ssh", "sshd", "ssh.socket"}, roots: []string{"/etc/ssh/sshd_config", "/etc/ssh/sshd_config.d", "/etc/default/ssh"},
			validator: "sshd -t", reload: "pkill -HUP -o -x sshd", process: "sshd", gatekeeper: true,
		},
		{units: []string{"nftables"}, roots: []string{"/etc/nftables.conf"}, validator: "nft -c -f /etc/nftables.conf", gatekeeper: true},
		{units: []string{"netfilter-persistent", "iptables"}, roots: []string{"/etc/iptables", "/etc/sysconfig/iptables"}, gatekeeper: true},
		{units: []string{"ufw"}, roots: []string{"/etc/ufw", "/etc/default/ufw"}, gatekeeper: true},
		{units: []string{"firewalld"}, roots: []string{"/etc/firewalld"}, gatekeeper: true},
		{units: []string{"networking"}, roots: []string{"/etc/network"}, gatekeeper: true},
		{units: []string{"systemd-networkd"}, roots: []string{"/etc/systemd/network"}, gatekeeper: true},
		{units: []string{"NetworkManager"}, roots: []string{"/etc/NetworkManager"}, gatekeeper: true},
		{units: []string{"netplan"}, roots: []string{"/etc/netplan"}, reload: "netplan apply", gatekeeper: true},
		{units: []string{"tcp-wrappers"}, roots: []string{"/etc/hosts.allow", "/etc/hosts.deny"}, gatekeeper: true},
	}
}

// serverNamed returns a known server or, for any other unit, the places where
// convention puts its configuration.
func serverNamed(unit string) server {
	template, _, _ := strings.Cut(unit, "@")
	for _, s := range servers() {
		if slices.Contains(s.units, template) {
			return s
		}
	}
	roots := irregularRoots(template)
	for _, name := range []string{template, strings.TrimSuffix(template, "-server"), strings.TrimSuffix(template, "d")} {
		if name == "" {
			continue
		}
		for _, root := range []string{"/etc/" + name, "/etc/" + name + ".conf", "/etc/default/" + name} {
			roots = appendNew(roots, root)
		}
	}
	return server{units: []string{unit}, roots: roots}
}

// irregularRoots knows the common services whose names do not lead to their configuration.
func irregularRoots(unit string) []string {
	switch version, isPHP := strings.CutPrefix(unit, "php"); {
	case isPHP && strings.HasSuffix(version, "-fpm"):
		return []string{path.Join("/etc/php", strings.TrimSuffix(version, "-fpm")), "/etc/php-fpm.d", "/etc/php.d", "/etc/php.ini"}
	case unit == "mysql" || unit == "mysqld" || unit == "mariadb":
		return []string{"/etc/mysql", "/etc/my.cnf", "/etc/my.cnf.d"}
	case unit == "named" || unit == "bind9":
		return []string{"/etc/bind"}
	case unit == "smbd" || unit == "smb":
		return []string{"/etc/samba"}
	default:
		return nil
	}
}

func (s server) owns(file string) bool { return withinAny(file, s.roots) }

func withinAny(file string, roots []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return paths.Within(file, root) })
}
