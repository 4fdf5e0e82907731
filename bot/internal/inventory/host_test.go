package inventory

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/sdk/server"
)

func TestHost(t *testing.T) {
	m := newMachine(t, map[string]string{
		"/etc/hostname": "web-1\n", "/etc/os-release": "-> /usr/lib/os-release", "/usr/lib/os-release": `PRETTY_NAME="Debian 12"`,
		"/proc/sys/kernel/osrelease": "6.1.0\n", "/proc/loadavg": "0.50 1.25 2.00 1/100 7\n",
		"/proc/stat":        "cpu  100 0 100 700 100 0 0 0 0 0\ncpu0 1\ncpu1 1\nbtime 1700000000\n",
		"/proc/meminfo":     "MemTotal: 4000 kB\nMemFree: 10 kB\nMemAvailable: 1000 kB\nSwapTotal: 100 kB\nSwapFree: 100 kB\n",
		"/proc/1/mountinfo": "1 0 8:1 / / rw - ext4 /dev/sda1 rw\n2 1 8:1 /srv /etc rw - ext4 /dev/sda1 rw\n",
	})
	_, err := m.Host(t.Context())
	m.must(err)
	m.write("/proc/stat", "cpu  150 0 125 715 110 0 0 0 0 0\ncpu0 1\ncpu1 1\nbtime 1700000000\n")
	m.cpu.at = time.Now().Add(-time.Second)
	host, err := m.Host(t.Context())
	if len(host.Disks) != 1 || host.Disks[0].Mount != "/" || host.Disks[0].Space.Total == 0 {
		t.Errorf("want the root disk without its bind mount, got %+v", host.Disks)
	}
	host.Disks = nil
	same(t, host, err, server.Host{
		Name: "web-1", OS: "Debian 12", Kernel: "6.1.0", BootedAt: time.Unix(1700000000, 0), Cores: 2, CPU: 75, Load: [3]float64{0.5, 1.25, 2},
		Memory: server.Usage{Used: 3000 << 10, Total: 4000 << 10}, Swap: server.Usage{Total: 100 << 10}, Docker: true,
	})
}

func TestOnlyFilesystemsThatCanFillAreWatched(t *testing.T) {
	var points []string
	for _, m := range watchedMounts(`1 0 0:1 / / rw - overlay overlay rw
2 1 8:2 / /mnt/my\040data rw shared:1 - xfs /dev/sdb rw
3 1 7:0 / /snap/core/1 ro - squashfs /dev/loop0 ro
4 1 0:4 / /mnt/nas rw - nfs4 nas:/x rw
5 1 0:5 / /run/user/0 rw - tmpfs tmpfs rw
6 1 0:6 / /dev rw - tmpfs tmpfs rw
7 1 0:7 / /dev/shm rw - tmpfs tmpfs rw
8 1 8:3 / /cdrom ro - ext4 /dev/sr0 ro,relatime
9 1 8:4 / /boot ro - ext4 /dev/sda2 rw`) {
		points = append(points, m.point)
	}
	// /boot is read-only to this process alone, as under a hardened unit.
	same(t, points, nil, []string{"/", "/boot", "/dev/shm", "/mnt/my data"})
}

func TestPortsHaveOwners(t *testing.T) {
	row := func(local, state string, inode int) string {
		return fmt.Sprintf("0: %s 00000000:0000 %s 0:0 0:0 0 0 0 %d 1\n", local, state, inode)
	}
	m := newMachine(t, map[string]string{
		"/proc/1/net/tcp":  "sl local rem st\n" + row("0100007F:1F40", "0A", 11) + row("00000000:0016", "0A", 12) + row("0500000A:1538", "0A", 14) + row("0100007F:D000", "01", 15),
		"/proc/1/net/tcp6": row("00000000000000000000000000000000:0016", "0A", 13),
		"/proc/1/fd/9":     "-> socket:[12]", "/proc/1/comm": "systemd",
		"/proc/70/fd/3": "-> socket:[12]", "/proc/70/comm": "sshd\n", "/proc/70/cgroup": "0::/system.slice/ssh.service\n",
		"/proc/80/fd/3": "-> socket:[11]", "/proc/80/comm": "python3\n", "/proc/80/cgroup": "0::/user.slice/user@0.service/app.scope\n",
	})
	m.containers = []server.Container{{Name: "cache", Published: []server.Published{{Protocol: "tcp", Address: "0.0.0.0", Port: 6379}}}}
	ports, err := m.Ports(t.Context())
	same(t, ports, err, []server.Port{
		{Protocol: "tcp", Number: 22, Addresses: []string{"0.0.0.0", "::"}, Public: true, Process: "sshd", Unit: "ssh.service"},
		{Protocol: "tcp", Number: 5432, Addresses: []string{"10.0.0.5"}},
		{Protocol: "tcp", Number: 6379, Addresses: []string{"0.0.0.0"}, Public: true, Container: "cache"},
		{Protocol: "tcp", Number: 8000, Addresses: []string{"127.0.0.1"}, Process: "python3"},
	})
}

func TestUnits(t *testing.T) {
	const wants = "/etc/systemd/system/multi-user.target.wants/"
	m := newMachine(t, map[string]string{"/run/systemd/system/x": "", wants + "shop.service": "-> /gone", wants + "ssh.service": ""})
	if _, err := m.Units(t.Context()); err == nil {
		t.Error("a failing systemctl passed for a machine without units")
	}
	m.outputs["systemctl list-units"] = `shop.service loaded inactive dead The shop
ssh.service loaded inactive dead SSH
ssh.socket loaded active listening SSH
idle.service loaded inactive dead Idle
● data.mount loaded failed failed /data`
	units, err := m.Units(t.Context())
	same(t, units, err, []server.Unit{
		{Name: "shop.service", State: "inactive", Detail: "dead", Enabled: true},
		{Name: "ssh.service", State: "inactive", Detail: "dead", Enabled: true, Triggered: true},
		{Name: "data.mount", State: "failed", Detail: "failed"},
	})
}

func TestPackagesAndUpdates(t *testing.T) {
	debian := newMachine(t, map[string]string{dpkgStatus: "Package: a\nStatus: install ok installed\nVersion: 1:2.0\n\nPackage: b\nStatus: deinstall ok config-files\nVersion: 3\n"})
	packages, err := debian.Packages(t.Context())
	same(t, packages, err, []server.Package{{Name: "a", Version: "1:2.0"}})
	debian.outputs["apt-get --simulate"] = "Inst a [1] (2 Debian-Security:12/stable-security [amd64])\nInst c [1] (2 Debian:12/stable)\nConf a (2 stable-security)\n"
	updates, err := debian.Updates(t.Context())
	same(t, updates, err, server.Updates{Pending: 2, Security: 1})

	packages, err = newMachine(t, map[string]string{apkInstalled: "C:x\nP:musl\nV:1.2-r0\n"}).Packages(t.Context())
	same(t, packages, err, []server.Package{{Name: "musl", Version: "1.2-r0"}})
}

func TestBackups(t *testing.T) {
	m := newMachine(t, map[string]string{"/b/db/old.sql": "1", "/b/db/new.sql": "22", "/b/backup.log": "fresh", "/empty/.keep": ""})
	at := time.Unix(1700000000, 0)
	m.must(os.Chtimes(m.root+"/b/db/old.sql", at, at.Add(-time.Hour)))
	m.must(os.Chtimes(m.root+"/b/db/new.sql", at, at))
	backups, err := m.Backups(t.Context(), server.Paths{Paths: []string{"/b", "/empty", "/gone", "relative"}})
	same(t, backups, err, []server.Backup{
		{Path: "/b", Newest: "/b/db/new.sql", Size: 2, Modified: at}, {Path: "/empty"}, {Path: "/gone", Missing: true},
		{Path: "relative", Problem: "the path is not absolute"},
	})
}

func TestLinksNeverLeaveTheRoot(t *testing.T) {
	m := newMachine(t, map[string]string{"/inside": "yes", "/a/up": "-> ../../../../inside", "/a/absolute": "-> /a/up", "/loop": "-> /loop"})
	same(t, []string{m.files.text("/a/up"), m.files.text("/a/absolute"), m.files.text("/../inside"), m.files.text("/loop")}, nil, []string{"yes", "yes", "yes", ""})
}

func TestNoAnswerHoldsASecret(t *testing.T) {
	const secret = "hunter2"
	m := newMachine(t, map[string]string{
		"/etc/passwd": "root:x:0:0::/root:/bin/sh", "/etc/shadow": "root:" + secret + ":1:2:3:4:5:6:7", "/srv/app/.env": "KEY=" + secret,
		"/etc/crontab":          "TOKEN=" + secret + "\n0 1 * * * root PASS=" + secret + " /bin/job -p" + secret + "\n@daily root P='a " + secret + "' job\n",
		"/etc/nginx/nginx.conf": "http { server { server_name a.test; listen 1; location / { proxy_pass http://u:" + secret + "@db/x?key=" + secret + "; } } }",
		"/etc/traefik/bad.toml": "password = " + secret, "/root/.ssh/authorized_keys": secret, sshdConfigFile: "# " + secret,
		"/var/log/auth.log": time.Now().Format(time.RFC3339) + " h sshd[1]: Failed password for invalid user " + secret + " from 192.0.2.1 port 1 ssh2\n",
	})
	for name, answer := range m.Queries() {
		if name == string(server.QueryProbes) {
			continue // The site above is not this test's listener.
		}
		if data, err := answer(t.Context(), nil); strings.Contains(fmt.Sprint(string(data), err), secret) {
			t.Errorf("%s: %s, %v", name, data, err)
		}
	}
}
