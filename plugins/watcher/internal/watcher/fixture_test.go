package watcher

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/sdktest"
	"github.com/pipe-chatops/pipe/sdk/server"
)

const day = 24 * time.Hour

// world is a healthy server whose facts and clock a test changes. Each call
// meets a new plugin, as after an idle stop or a restart.
type world struct {
	t        testing.TB
	now      time.Time
	stateDir string
	settings string
	// broken names the queries that fail.
	broken []string

	host       server.Host
	units      []server.Unit
	containers []server.Container
	ports      []server.Port
	accounts   []server.Account
	setuid     []string
	configs    []server.ConfigFile
	origins    map[string]server.Origin
	logins     server.Logins
	sites      server.Sites
	probes     []server.Probe
	backups    []server.Backup
	packages   []server.Package
	posture    server.Posture
	reboot     server.Reboot
	spaces     []server.Space
}

func newWorld(t testing.TB) *world {
	now := time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)
	return &world{
		t: t, now: now, stateDir: t.TempDir(),
		host: server.Host{
			Name: "web-1", OS: "Debian 12", Kernel: "6.1.0", BootID: "a", BootedAt: now.Add(-9 * day), Cores: 2, CPU: 12, Load: [3]float64{0.4, 0.3, 0.2},
			Memory: percentOf(30, 4<<30), Disks: []server.Disk{{Mount: "/", Type: "ext4", Space: percentOf(40, 100<<30), Inodes: percentOf(10, 1000)}},
			Systemd: true, Docker: true,
		},
		units:      []server.Unit{{Name: "shop.service", State: "active", Detail: "running", Enabled: true}},
		containers: []server.Container{{ID: "1", Name: "db", Image: "postgres:16", ImageID: "aaa", State: "running"}},
		ports:      []server.Port{{Protocol: "tcp", Number: 22, Addresses: []string{"0.0.0.0"}, Public: true, Process: "sshd"}},
		accounts:   []server.Account{{Name: "root", Shell: "/bin/bash", CanLogIn: true}},
		configs:    []server.ConfigFile{{Path: "/etc/sudoers", Kind: "sudoers", Digest: "a"}},
		probes:     []server.Probe{{Domain: "shop.test", Status: 200, Certificate: &server.Certificate{Issuer: "Test CA", Expires: now.Add(90 * day)}}},
		packages:   []server.Package{{Name: "openssl", Version: "3.0.1"}},
		posture:    server.Posture{Family: "debian", Firewall: "ufw", BanTool: "fail2ban", TimeSync: "chronyd", AutoUpdates: true, SSH: &server.SSH{Ports: []int{22}, Keys: true, RootLogin: "prohibit-password", DropIns: true}},
	}
}

func percentOf(percent float64, total uint64) server.Usage {
	return server.Usage{Used: uint64(percent*float64(total)/100 + 0.999), Total: total}
}

func (w *world) setDisk(percent float64) { w.host.Disks[0].Space = percentOf(percent, 100<<30) }

func encode[Answer any](answer Answer) string {
	encoded, _ := json.Marshal(answer) // The answers' types all have an encoding.
	return string(encoded)
}

func (w *world) pipe() *sdktest.Host {
	host := sdktest.New(w.t, Plugin(func() time.Time { return w.now }))
	host.StateDir, host.Settings = w.stateDir, w.settings
	host.Queries = map[string]string{
		"host": encode(w.host), "units": encode(w.units), "containers": encode(w.containers), "ports": encode(w.ports),
		"accounts": encode(w.accounts), "setuid": encode(w.setuid), "configs": encode(w.configs), "origins": encode(w.origins),
		"logins": encode(w.logins), "probes": encode(w.probes), "backups": encode(w.backups), "packages": encode(w.packages),
		"posture": encode(w.posture), "reboot": encode(w.reboot), "reclaimable": encode(w.spaces),
		"sites": encode(w.sites), "cron": "[]", "updates": "{}", "network": "{}", "processes": `[{"pid": 7, "name": "php_fpm", "cpu": 93, "memory": 2048}]`,
	}
	for _, query := range w.broken {
		delete(host.Queries, query)
	}
	return host
}

// after lets time pass and runs a round, which must send exactly the alerts
// that start with the wanted texts.
func (w *world) after(wait time.Duration, want ...string) {
	w.t.Helper()
	got := w.alertsAfter(wait)
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		w.t.Fatalf("the round sent %q, want %q", got, want)
	}
}

func (w *world) alertsAfter(wait time.Duration) []string {
	w.t.Helper()
	w.now = w.now.Add(wait)
	run := w.pipe().Job("round")
	if run.Err != nil {
		w.t.Fatal(run.Err)
	}
	var got []string
	for _, alert := range run.Alerts {
		if alert.Resolved {
			alert.Level = "resolved"
		}
		got = append(got, string(alert.Level)+" "+alert.Key+" "+alert.Title+". "+alert.Detail)
	}
	return got
}

func (w *world) round(want ...string) {
	w.t.Helper()
	w.after(2*time.Minute, want...)
}

// says requires the texts, in order.
func says(t *testing.T, run *sdktest.Run, texts ...string) sdk.Reply {
	t.Helper()
	rest := run.Text
	if run.Err != nil {
		rest = "error: " + run.Err.Error()
	}
	whole := rest
	for _, text := range texts {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", text, whole)
		}
	}
	return run.Reply
}
