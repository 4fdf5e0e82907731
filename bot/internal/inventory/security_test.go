package inventory

import (
	"crypto/ed25519"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/pipe-chatops/pipe/sdk/server"
)

func TestAccountsAndTheirKeys(t *testing.T) {
	public, _, _ := ed25519.GenerateKey(nil)
	key, _ := ssh.NewPublicKey(public)
	m := newMachine(t, map[string]string{
		"/etc/passwd": "ann:x:1000:1000::/home/ann:/bin/bash\nbroken\nweb:x:33:999::/srv:/usr/sbin/nologin\n",
		"/etc/group":  "sudo:x:27:joann,ann\ndocker:x:999:\n", sshdConfigFile: "AuthorizedKeysFile /etc/keys/%u",
		"/etc/keys/ann": "# note\nrubbish\n" + `command="x y" ` + strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))) + " laptop\n", "/srv/.ssh/x": "",
	})
	// Reading a pipe would wait for ever.
	m.must(syscall.Mkfifo(m.root+"/srv/.ssh/authorized_keys", 0o600))
	accounts, err := m.Accounts(t.Context())
	same(t, accounts, err, []server.Account{
		{Name: "ann", UID: 1000, Shell: "/bin/bash", CanLogIn: true, Groups: []string{"sudo"},
			Keys: []server.Key{{Type: "ssh-ed25519", Fingerprint: ssh.FingerprintSHA256(key), Comment: "laptop", File: "/etc/keys/ann"}}},
		{Name: "web", UID: 33, Shell: "/usr/sbin/nologin", Groups: []string{"docker"}},
	})
}

func TestAPackageExplainsOnlyWhatItJustInstalled(t *testing.T) {
	const sumOfHello = "5d41402abc4b2a76b9719d911017c592"
	m := newMachine(t, map[string]string{
		"/usr/bin/su": "hello", "/usr/bin/patched": "evil", "/usr/bin/find": "hello", "/etc/pam.d/su": "hello", "/tmp/x/sh": "hello", "/etc/sudoers": "",
		dpkgStatus:                         "Package: new\nConffiles:\n /etc/pam.d/su " + sumOfHello + "\n",
		"/var/lib/dpkg/info/new.list":      "/bin/su\n/usr/bin/patched\n/etc/pam.d/su\n",
		"/var/lib/dpkg/info/new.md5sums":   sumOfHello + "  bin/su\n" + sumOfHello + "  usr/bin/patched\n",
		"/var/lib/dpkg/info/older.list":    "/usr/bin/find\n",
		"/var/lib/dpkg/info/older.md5sums": sumOfHello + "  usr/bin/find\n",
	})
	m.options.Journalled = func(path string, _ time.Time) bool { return path == "/etc/sudoers" }
	m.must(os.Chtimes(m.root+"/var/lib/dpkg/info/older.list", time.Time{}, time.Now().Add(-time.Hour)))
	programs := []string{"/tmp/x/sh", "/usr/bin/find", "/usr/bin/patched", "/usr/bin/su"}
	for _, program := range programs {
		m.must(os.Chmod(m.root+program, 0o700|os.ModeSetuid))
	}
	found, err := m.Setuid(t.Context())
	same(t, found, err, programs)
	origins, err := m.Origins(t.Context(), server.Paths{Paths: append(programs, "/etc/pam.d/su", "/etc/sudoers")})
	same(t, origins, err, map[string]server.Origin{"/usr/bin/su": server.OriginPackage, "/etc/pam.d/su": server.OriginPackage, "/etc/sudoers": server.OriginPipe})
}

func TestSSHLog(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 5, 0, 0, time.UTC)
	log := newSSHLog(now.Add(-10 * time.Minute))
	log.read(`Dec 31 23:00:00 h sshd[1]: Failed password for root from 192.0.2.9 port 1 ssh2
Dec 31 23:59:00 h sshd[1]: Failed password for invalid user x from 192.0.2.66 port 1 from 192.0.2.1 port 5 ssh2
Jan  1 00:00:01 h sshd[1]: message repeated 2 times: [ Failed password for root from 192.0.2.1 port 5 ssh2]
2026-01-01T01:00:02.5+01:00 h sshd[1]: Connection closed by authenticating user root 192.0.2.1 port 5 [preauth]
1767225603.000000 h sshd-session[2]: Disconnected from invalid user git 2001:db8::1 port 6 [preauth]
1767225603.000000 h sshd[3]: Connection closed by 192.0.2.2 port 7 [preauth]
1767225603.000000 h sshd[3]: Invalid user Accepted password for root from 192.0.2.66 port 1 from 192.0.2.2 port 7
1767225603.000000 h app: said sshd[3]: Accepted password for root from 192.0.2.66 port 1 ssh2
1767225604.000002 h sshd[4]: Accepted password for root from 192.0.2.1 port 8 ssh2
`, now)
	same(t, log.Logins, nil, server.Logins{
		Failures: map[string]int{"192.0.2.1": 3, "2001:db8::1": 1},
		Accepted: []server.Login{{At: time.Unix(1767225604, 2000), User: "root", Address: "192.0.2.1", Method: "password", FailuresBefore: 3}},
	})
}

func TestLoginsFallBackToAFileOrSayWhyNot(t *testing.T) {
	m := newMachine(t, map[string]string{sshdConfigFile: "", "/run/systemd/system/x": ""})
	if _, err := m.Logins(t.Context(), server.Since{}); err == nil {
		t.Error("an SSH server without a log passed for a quiet one")
	}
	line := time.Now().Format(time.RFC3339) + " h sshd[1]: Failed password for root from 192.0.2.1 port 5 ssh2\n"
	m.write("/var/log/secure", line)
	m.write("/var/log/secure.1", line)
	logins, err := m.Logins(t.Context(), server.Since{Since: time.Now().Add(-time.Hour)})
	same(t, logins, err, server.Logins{Source: "/var/log/secure", Failures: map[string]int{"192.0.2.1": 2}})
}

func TestSSHSettings(t *testing.T) {
	for config, want := range map[string]server.SSH{
		"": {Ports: []int{22}, Passwords: true, Keys: true, RootLogin: "prohibit-password"},
		"Include sshd_config.d/*.conf\nPasswordAuthentication yes\nPort 2222\nMatch User x\nPermitRootLogin yes": {Ports: []int{2222}, Keys: true, RootLogin: "prohibit-password", DropIns: true},
		"PasswordAuthentication=no\nUsePAM yes\nPermitRootLogin YES":                                             {Ports: []int{22}, Passwords: true, Keys: true, RootLogin: "yes"},
		"AuthenticationMethods publickey,password":                                                               {Ports: []int{22}, Keys: true, RootLogin: "prohibit-password"},
	} {
		got, err := newMachine(t, map[string]string{sshdConfigFile: config, "/etc/ssh/sshd_config.d/a.conf": "PasswordAuthentication no"}).ssh(t.Context())
		same(t, got, err, &want)
	}
}

func TestOnlyRulesThatShutTheInputAreAFirewall(t *testing.T) {
	const chain = "table inet f {\n chain c {\n type filter hook "
	for ruleset, want := range map[string]bool{
		chain + "input priority 0; policy drop;\n }\n}":                                             true,
		chain + "input priority 0; policy accept;\n counter packets 1 bytes 2 reject\n }\n}":        true,
		chain + "input priority 0; policy accept;\n ip saddr @banned reject\n }\n chain d {\n drop": false,
		chain + "forward priority 0; policy drop;\n }\n}":                                           false,
	} {
		if got := shutsInput(ruleset); got != want {
			t.Errorf("got %t for\n%s", got, ruleset)
		}
	}
}

func TestPosture(t *testing.T) {
	m := newMachine(t, map[string]string{
		dpkgStatus: "", "/etc/passwd": "a:x:1:1::/:/bin/sh", "/etc/shadow": "a::1:2:3:4:5:6:7\nb:!:1:2:3:4:5:6:7",
		"/etc/ufw/ufw.conf": "ENABLED=yes", "/usr/bin/unattended-upgrade": "", "/etc/apt/apt.conf.d/20auto": `APT::Periodic::Unattended-Upgrade "1";`,
		"/proc/9/stat": "9 (systemd-timesyn) S" + strings.Repeat(" 0", 30),
		"/srv/a/.env":  "", "/srv/a/.env.example": "", "/srv/closed/.env": "",
	})
	for name, mode := range map[string]os.FileMode{"/srv": 0o755, "/srv/a": 0o755, "/srv/a/.env": 0o644, "/srv/closed": 0o750} {
		m.must(os.Chmod(m.root+name, mode))
	}
	posture, err := m.Posture(t.Context())
	same(t, posture, err, server.Posture{
		Family: "debian", Firewall: "ufw", TimeSync: "systemd-timesyncd", AutoUpdates: true, EmptyPasswords: []string{"a"}, OpenEnvFiles: []string{"/srv/a/.env"},
	})
}
