//go:build lab

package lab

import (
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/e2e/lab/labtest"
)

// wantSameAnswer types a read into the terminal chat, and requires what bash
// prints for it.
func wantSameAnswer(t *testing.T, run func(script string) string, read string) {
	t.Helper()
	got := run("echo '/run " + read + "' | " + labtest.BinDir + "/pipe 2>&1")
	want := strings.TrimSpace(run("{ " + read + "; } 2>&1 || true"))
	if want == "" {
		t.Fatalf("%s prints nothing to compare", read)
	}
	harness.Contains(t, got, strings.Split(want, "\n")...)
}

func TestSandboxedDiagnosticsTellTheTruth(t *testing.T) {
	t.Parallel()
	server := labtest.Start(t, labtest.Options{})
	server.Run("rm -f /var/cache/apt/*.bin; mkdir -p /tmp/a/DEBIAN")
	server.Write("/tmp/a/DEBIAN/control", "Package: a\nVersion: 1\nArchitecture: all\nMaintainer: Lab <lab@example.test>\nDescription: empty\n")
	server.Run("install /dev/null /tmp/a/DEBIAN/postinst; dpkg-deb -b /tmp/a /tmp/a.deb")
	for _, read := range []string{
		"apt-cache policy nginx", "nginx -t", "sshd -T | grep permitrootlogin", "ss -ltnp | grep -o users.*nginx.*", "ps -o comm,wchan -C nginx",
		"findmnt -n /run", "systemctl is-active nginx", "readlink /proc/1/exe", "sudo -u deploy id", "stat -c %a:%s /etc/shadow",
		"dpkg -I /tmp/a.deb", "nstat -az TcpExtListenOverflows",
	} {
		wantSameAnswer(t, server.Run, read)
	}
	asDeploy := func(script string) string {
		server.Write("/tmp/script", script)
		return server.Run("chmod 644 /tmp/script; runuser -l deploy -c 'bash /tmp/script'")
	}
	for _, read := range []string{"crontab -l", "id", "systemctl is-active nginx"} {
		wantSameAnswer(t, asDeploy, read)
	}

	server.Write("/etc/nginx/conf.d/broken.conf", "nonsense;")
	harness.Contains(t, server.Run("echo '/run nginx -t' | "+labtest.BinDir+"/pipe"), `unknown directive "nonsense"`)
}

func TestSandboxInAnUnprivilegedContainer(t *testing.T) {
	t.Parallel()
	const script = `mkdir -p /root/.aws && echo canary-content > /root/.aws/credentials && ln /root/.aws/credentials /root/notes
		printf '/run cat /root/notes\n/run grep NoNewPrivs /proc/self/status\n' | ` + labtest.BinDir + "/pipe"
	out := labtest.Docker(t, "run", "--rm", "--label=pipe-lab", "--network=none", "--volume="+harness.Bin(t)+":"+labtest.BinDir+":ro",
		"--entrypoint=bash", labtest.Image(t), "-c", script)
	harness.Contains(t, out, "Permission denied", "NoNewPrivs:\t1")
	harness.Lacks(t, out, "canary-content")
}
