//go:build lab

package lab

import (
	"fmt"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/e2e/lab/labtest"
	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
	"github.com/pipe-chatops/pipe/bot/internal/runner/docker/listtest"
)

// The load, the memory and the root disk are those of the machine beneath the lab.
const watching = `[report]
at = "off"
welcome = false
[plugins.diagram]
[plugins.watcher]
ignore = ["load:*", "memory:*", "disk:/", "inodes:/", "forecast:*", "space:*"]
`

const everySecond = "interval = \"1s\"\nslow_interval = \"1s\"\n"

func startWatching(t testing.TB, settings string, env ...string) (*labtest.Server, func() *labtest.Pipe) {
	server := labtest.Start(t, labtest.Options{})
	server.Run("cat /etc/lab-ca/ca.crt >>/etc/ssl/certs/ca-certificates.crt")
	return server, func() *labtest.Pipe {
		pipe := server.StartPipe(labtest.PipeOptions{NoModel: true, Config: watching + settings, Env: env})
		awaitRounds(server, 1)
		return pipe
	}
}

// countRounds prints how many have ended: each leaves one line in the audit log.
const countRounds = "cat " + labtest.DataDir + "/audit.log 2>/dev/null | grep plugin:watcher | wc -l"

// awaitRounds waits until that many more rounds have ended.
func awaitRounds(server *labtest.Server, n int) {
	server.Await(fmt.Sprintf(`[ "$(%s)" -ge $((%s + %d)) ]`, countRounds, server.Run(countRounds), n))
}

func TestEachTroubleGivesOneAlertAndOneResolution(t *testing.T) {
	t.Parallel()
	server, start := startWatching(t, everySecond)
	pipe := start()
	troubles := []struct{ cause, alert, cure, resolution string }{
		{"fallocate -l 30M /var/log/shop/big", "Warning: Disk /var/log/shop is 93% full", "rm /var/log/shop/big", "Resolved: Disk /var/log/shop has room again"},
		{"systemctl stop cron", "Critical: cron.service has stopped", "systemctl start cron", "Resolved: cron.service is no longer down"},
		{"issue-certificate 1001 10 && nginx -s reload", "Warning: The certificate of shop.test expires in 9 days",
			"issue-certificate 1002 90 && nginx -s reload", "Resolved: The certificate of shop.test"},
		{"systemd-run --unit=stray python3 -m http.server 8081", "Warning: Port 8081 is newly open", "systemctl stop stray", "Resolved: Port 8081 is closed again"},
	}
	for _, trouble := range troubles {
		server.Run(trouble.cause)
		pipe.Admin.Wait(trouble.alert)
	}
	pipe.Stop()
	pipe.Serve()
	awaitRounds(server, 3)
	for _, trouble := range troubles {
		server.Run(trouble.cure)
		pipe.Admin.Wait(trouble.resolution)
	}
	awaitRounds(server, 3)
	pipe.Admin.Send("/alerts")
	pipe.Admin.Wait("No open alerts")
	if messages := pipe.Admin.Messages(); len(messages) != 2*len(troubles)+1 {
		t.Errorf("want an alert and a resolution for each trouble, and the answer to /alerts; got:\n%v", messages)
	}
}

func TestTheWatcherTellsIntrudersFromPipeAndDescribesTheServer(t *testing.T) {
	t.Parallel()
	server, start := startWatching(t, everySecond+"ssh_failures = 2\nbackups = [\"/var/backups/shop\"]\n")
	// In an image that was only just built, the chmod below would pass for part of the install.
	server.Run("backup-shop; touch -d yesterday /var/lib/dpkg/info/findutils.list")
	pipe := start()

	pipe.Admin.Send("/run echo '# by Pipe' >> /etc/ssh/sshd_config.d/50-lab.conf")
	pipe.Admin.Press(pipe.Admin.WaitButton("Approve"), "Approve")
	pipe.Admin.Press(pipe.Admin.WaitButton("Keep"), "Keep")
	server.Run("ssh-keygen -q -t ed25519 -N '' -C intruder -f /tmp/key; cat /tmp/key.pub >>/home/deploy/.ssh/authorized_keys; chmod u+s /usr/bin/find")
	pipe.Admin.Wait("Critical: A new SSH key opens the account deploy", "intruder")
	pipe.Admin.Wait("Critical: There is a new setuid program, /usr/bin/find")
	server.Run("for user in nobody1 nobody2 deploy; do ssh -o StrictHostKeyChecking=no -o BatchMode=yes $user@127.0.0.1 true || true; done")
	pipe.Admin.Wait("2 SSH log-ins failed", "127.0.0.1 (2)")
	pipe.Admin.Wait("deploy logged in from a new address, 127.0.0.1")
	harness.Lacks(t, fmt.Sprint(pipe.Admin.Messages()), "50-lab.conf was changed", "cannot watch")

	for _, page := range [][]string{
		{"/status", "Debian GNU/Linux 12", "Memory:", "Services:"},
		{"/health", "✓ shop.test: 200", "certificate for", "✓ blog.test: 200", "✓ /var/backups/shop"},
		{"/changes", "SSH keys", "/usr/bin/find added", "50-lab.conf changed"},
		{"/audit", "Security score:", "Security updates are not automatic", "Fix:"},
		{"/report", "Upkeep", "Model use yesterday"},
		{"/map", "Sites · nginx on 80, 443", "-> shop (local 8000)", "/static/ -> files", "ssh (public 22)"},
		{"/chart disk 1h", "Disk /", "peak"},
	} {
		pipe.Admin.Send(page[0])
		pipe.Admin.Wait(page[1:]...)
	}
	for _, name := range []string{"map-1.png", "chart.png"} {
		pipe.Admin.WaitFor(name, func(m chattest.Message) bool { return m.File != nil && m.File.Name == name })
	}
}

func TestTheWatcherSeesAMachineMountedElsewhere(t *testing.T) {
	t.Parallel()
	server, start := startWatching(t, everySecond+"[host]\nroot = \"/mnt/host\"\n")
	server.Run("mkdir /mnt/host && mount --rbind / /mnt/host")
	pipe := start()
	server.Run("systemctl stop cron")
	pipe.Admin.Wait("cron.service has stopped")
	pipe.Admin.Send("/map")
	pipe.Admin.Wait("-> shop (local 8000)")
	harness.Lacks(t, fmt.Sprint(pipe.Admin.Messages()), "cannot watch")
}

// BenchmarkWatcherRound reports the CPU time of the daemon, the plugin and the
// programs that they run, for one round with 50 containers. Rounds are far
// enough apart for each to start the plugin anew, as at the default interval.
func BenchmarkWatcherRound(b *testing.B) {
	for _, kind := range []struct{ name, slowInterval string }{{"ordinary", "1h"}, {"hourly", "1s"}} {
		b.Run(kind.name, func(b *testing.B) {
			engine := listtest.New(b, 50)
			server, start := startWatching(b, fmt.Sprintf("interval = \"25s\"\nslow_interval = %q\n", kind.slowInterval), "DOCKER_HOST="+engine.Host)
			server.Expose(engine.URL)
			start()
			ticksBefore, roundsBefore := spentWatching(b, server)
			var ticks, rounds int
			for b.Loop() {
				if kind.name == "hourly" {
					engine.Restarts.Add(1) // Every container is inspected again.
				}
				awaitRounds(server, 1)
				ticks, rounds = spentWatching(b, server)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(ticks-ticksBefore)/100/float64(rounds-roundsBefore), "cpu-s/round")
		})
	}
}

// spentWatching returns the daemon's and its children's CPU time, in hundredths
// of a second. A child counts once it has ended, so it waits for the plugin to stop.
func spentWatching(b *testing.B, server *labtest.Server) (ticks, rounds int) {
	server.Await(`! pgrep -P "$(systemctl show --value -p MainPID pipe)"`)
	answer := server.Run(`awk '{print $14 + $15 + $16 + $17}' "/proc/$(systemctl show --value -p MainPID pipe)/stat"; ` + countRounds)
	_, err := fmt.Sscan(answer, &ticks, &rounds)
	harness.Must(b, err)
	return ticks, rounds
}
