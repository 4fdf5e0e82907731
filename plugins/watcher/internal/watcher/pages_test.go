package watcher

import (
	"bytes"
	"fmt"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/plugins/watcher/internal/history"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

func TestStatusAndStats(t *testing.T) {
	w := newWorld(t)
	w.containers = append(w.containers, server.Container{Name: "[x](http://a.test)", State: "exited"})
	w.broken = []string{"units"}
	says(t, w.pipe().Section(sdk.PageStatus), "**web-1**", "Debian 12, kernel 6.1.0, up 9 days", "CPU: 12% of 2 cores", "Memory: 30% (1.2 GiB of 4.0 GiB), no swap",
		"Disk /: 40% (40 GiB of 100 GiB)", "Services: unknown", `1 running, 1 stopped (\[x\](http`, "the first round of checks is still to come")
	says(t, w.pipe().Tool("system_stats", ""), "inodes 10%", "php_fpm (pid 7): 93% of a core")
	says(t, w.pipe().Tool("network_info", ""), "22/tcp on 0.0.0.0: sshd, public")
	says(t, w.pipe().Tool("network_info", `{"probe": "all"}`), "shop.test: 200", "from Test CA")
	w.settings = `{"interval": "off"}`
	says(t, w.pipe().Section(sdk.PageStatus), "the checks are off")
}

func TestHealthPutsTroubleFirst(t *testing.T) {
	w := newWorld(t)
	w.probes = append(w.probes, server.Probe{Domain: "z.test", Status: 502})
	w.backups = []server.Backup{{Path: "/b", Newest: "/b/x", Size: 2048, Modified: w.now.Add(-3 * time.Hour)}}
	says(t, w.pipe().Command("health", ""), "✓ Disks", "✗ z.test answers with error 502", "✓ shop.test: 200", "certificate for 90 days", "✓ /b: 3 hours old, 2.0 KiB")
}

func TestBackupsComeFromTheSettingsAndTheDirectory(t *testing.T) {
	w := newWorld(t)
	w.settings = `{"backups": ["/b", "/c"]}`
	pipe := w.pipe()
	pipe.Queries["directory"] = encode([]server.Place{{Path: "/a", Kind: "backup"}, {Path: "/b", Kind: "backup"}, {Path: "/app", Kind: "repo"}})
	plans := pipe.Command("health", "").Plans
	if asked := string(plans[len(plans)-1].Steps[0].Inspect.Args); asked != `{"paths":["/a","/b","/c"]}` {
		t.Errorf("the watcher asked about %s", asked)
	}
}

func TestChanges(t *testing.T) {
	w := newWorld(t)
	says(t, w.pipe().Command("changes", ""), "no history of changes yet")
	w.round()
	w.packages[0].Version = "3.0.2"
	w.after(2 * day)
	w.containers[0].ImageID, w.host.BootID = "bbb", "b"
	w.broken = []string{"packages"} // which must not read as their removal
	w.after(2 * day)
	w.broken, w.ports[0].Number = nil, 2222
	says(t, w.pipe().Command("changes", ""), "4 changes in the last 24 hours", "**Ports**", "22/tcp removed", "2222/tcp added (public, sshd) · just now",
		"the server was rebooted · Mar 14 12:02", "db: running, postgres:16@aaa → running, postgres:16@bbb")
	says(t, w.pipe().Tool("server_history", `{"period": "1w"}`), "5 changes since history began, 4 days ago", "openssl: 3.0.1 → 3.0.2 · Mar 12 12:02", "Metrics", "Disk /")
	for text, want := range map[string]string{"soon": "is not a period", "0h": "is not a period", "-1d": "is not a period", "31d": "30 days at most", "4000000000w": "30 days at most"} {
		says(t, w.pipe().Command("changes", text), "error:", want)
	}
}

// remember fills the history with that many days of samples and snapshots.
func (w *world) remember(days int) {
	store, host := history.Store{Dir: w.stateDir}, w.host
	start := w.now.Add(-time.Duration(days) * day)
	for at := start; at.Before(w.now); at = at.Add(2 * time.Minute) {
		hours := w.now.Sub(at).Hours()
		if at.Minute() == 0 {
			facts := history.Facts{history.Packages: history.PackageFacts(append(w.packages, server.Package{Name: "x", Version: at.String()}))}
			if err := store.Keep(facts, at); err != nil {
				w.t.Fatal(err)
			}
		}
		if hours > 15 && hours < 16 || hours > 9*24 {
			continue
		}
		sample := history.SampleOf(host, at)
		sample.Load = 0.7 + 0.4*math.Sin(hours/3.8) + 0.15*math.Sin(hours*hours*7) + 4.5*math.Exp(-9*(hours-8)*(hours-8))
		sample.Memory, sample.Swap = 30+math.Mod(hours, 9)*4, 4
		for mount := range sample.Disks {
			sample.Disks[mount] -= hours / 10
		}
		if err := store.Record(sample); err != nil {
			w.t.Fatal(err)
		}
	}
}

// The pictures can be looked at with: go test -artifacts -outputdir DIR
func TestChart(t *testing.T) {
	w := newWorld(t)
	says(t, w.pipe().Command("chart", ""), "error: No samples")
	w.host.Swap = percentOf(4, 2<<30)
	w.host.Disks = append(w.host.Disks, server.Disk{Mount: "/var/lib/postgresql", Type: "xfs", Space: percentOf(78, 500<<30)})
	w.remember(3)
	for text, want := range map[string]string{"": "Load on 2 cores", "3D load": "peak 5.", "ram 90m": "Memory RAM (4.0 GiB)"} {
		picture := says(t, w.pipe().Command("chart", text), want).Files[0]
		if size, err := png.DecodeConfig(bytes.NewReader(picture.Data)); err != nil || size.Width != 1080 || size.Height > 1900 {
			t.Errorf("%q: the picture is %+v (%v)", text, size, err)
		}
		if err := os.WriteFile(filepath.Join(t.ArtifactDir(), "chart"+strings.ReplaceAll(text, " ", "")+".png"), picture.Data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	says(t, w.pipe().Command("chart", "heat"), "error:", "Choose load, cpu, ram or disk")
	says(t, w.pipe().Command("chart", "9d"), "error:", "8 days at most")
	if report := says(t, w.pipe().Section(sdk.PageReport), "web-1", "changes in the last 24 hours", "Sites", "Upkeep", "disk /var/lib/postgresql is full in about 9 days"); len(report.Files) != 1 {
		t.Error("the report has no chart")
	}
}

func findings(w *world) (titles []string, fixes map[string]string) {
	fixes = map[string]string{}
	for _, f := range w.pipe().Section(sdk.PageAudit).Findings {
		titles, fixes[f.Title] = append(titles, string(f.Severity)+" "+f.Title), f.Fix
	}
	return titles, fixes
}

func TestAudit(t *testing.T) {
	w := newWorld(t)
	if titles, _ := findings(w); len(titles) > 0 {
		t.Fatalf("a sound server has the findings %q", titles)
	}
	w.posture = server.Posture{
		Family: "debian", SSH: &server.SSH{Ports: []int{2222}, Passwords: true, RootLogin: "yes", DropIns: true},
		EmptyPasswords: []string{"guest"}, OpenEnvFiles: []string{"/srv/my app/.env"},
	}
	w.accounts = append(w.accounts, server.Account{Name: "toor"})
	w.ports = append(w.ports, server.Port{Protocol: "tcp", Number: 15432, Public: true, Container: "db"}, server.Port{Protocol: "tcp", Number: 6379},
		server.Port{Protocol: "tcp", Number: 6443, Public: true})
	db := &w.containers[0]
	db.Published, db.Privileged, db.DockerSocket, db.HostNetwork = []server.Published{{Port: 15432, Inner: 5432}}, true, true, true
	w.probes[0].Certificate.Invalid, w.reboot.Since, w.host.Memory.Total = "it has expired", w.now, 1<<30
	titles, fixes := findings(w)
	want := []string{
		"high SSH accepts passwords", "high SSH lets root", "medium SSH refuses keys", "medium Nothing bans", "high No password protects guest",
		"medium No firewall", "medium Security updates are not automatic", "medium Every user can read", "low Nothing keeps the clock",
		"high The account toor", "high PostgreSQL listens publicly on port 15432", "medium The Kubernetes API", "medium Privileged",
		"medium Containers with Docker's socket", "low Containers on the host's network", "medium A bad or expiring certificate", "low A reboot", "low There is no swap",
	}
	if !slices.EqualFunc(titles, want, strings.HasPrefix) {
		t.Errorf("got\n%s", strings.Join(titles, "\n"))
	}
	if fix := fixes["No firewall is active"]; !strings.HasSuffix(fix, "ufw allow 22/tcp && ufw allow 2222/tcp && ufw --force enable") {
		t.Errorf("the firewall's fix could lock SSH out: %s", fix)
	}
	w.posture.SSH = nil
	if _, fixes := findings(w); !strings.HasPrefix(fixes["No firewall is active"], "Withheld") {
		t.Errorf("with no known way in, the firewall's fix is: %s", fixes["No firewall is active"])
	}
}

func TestPasswordsStayOnUntilAKeyLeadsToRoot(t *testing.T) {
	key := []server.Key{{Fingerprint: "SHA256:a"}}
	for _, test := range []struct {
		account         server.Account
		rootLogin, want string
	}{
		{server.Account{Name: "root", CanLogIn: true}, "prohibit-password", "Withheld"},
		{server.Account{Name: "root", CanLogIn: true, Keys: key}, "no", "Withheld"},
		{server.Account{Name: "git", UID: 1000, CanLogIn: true, Keys: key}, "no", "Withheld"},
		{server.Account{Name: "ann", UID: 1000, CanLogIn: true, Keys: key, Groups: []string{"sudo"}}, "no", "sshd_config.d/00-pipe-passwords.conf"},
	} {
		w := newWorld(t)
		w.accounts, w.posture.SSH.Passwords, w.posture.SSH.RootLogin = []server.Account{test.account}, true, test.rootLogin
		if _, fixes := findings(w); !strings.Contains(fixes["SSH accepts passwords"], test.want) {
			t.Errorf("%+v: got %q", test, fixes["SSH accepts passwords"])
		}
	}
}

func TestAuditNamesWhatItCouldNotCheck(t *testing.T) {
	w := newWorld(t)
	w.broken, w.posture.Firewall, w.posture.Unknown = []string{"containers"}, "", map[string]string{"firewall": "only root may"}
	if reply := says(t, w.pipe().Section(sdk.PageAudit), "Not checked", "firewall: only root may", "containers:"); len(reply.Findings) > 0 {
		t.Errorf("what is unknown became a finding: %v", reply.Findings)
	}
}

// BenchmarkRound is the plugin's share of a round with 50 containers and 1,000
// packages. An hourly round reads the last 48 hours, so it levels off at 2 days.
func BenchmarkRound(b *testing.B) {
	for _, kind := range []struct{ name, settings string }{{"ordinary", ""}, {"hourly", `{"slow_interval": "1ms"}`}} {
		for _, days := range []int{0, 3, 40} {
			b.Run(fmt.Sprintf("%s/%d-days", kind.name, days), func(b *testing.B) {
				w := newWorld(b)
				for i := range 49 {
					w.containers = append(w.containers, server.Container{Name: fmt.Sprint("app-", i), State: "running"})
				}
				for i := range 999 {
					w.packages = append(w.packages, server.Package{Name: fmt.Sprint("package-", i), Version: "1.0"})
				}
				w.settings = kind.settings
				w.remember(days)
				w.round()
				pipe := w.pipe()
				b.ReportAllocs()
				for b.Loop() {
					w.now = w.now.Add(time.Second)
					if run := pipe.Job("round"); run.Err != nil {
						b.Fatal(run.Err)
					}
				}
			})
		}
	}
}
