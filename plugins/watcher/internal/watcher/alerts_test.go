package watcher

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/sdk/server"
)

func TestDiskFiresOnceEscalatesOnceAndResolvesWithHysteresis(t *testing.T) {
	w := newWorld(t)
	for _, step := range []struct {
		percent float64
		want    []string
	}{
		{89.9, nil}, {90, []string{"warning disk:/ Disk / is 90% full. 10 GiB of 100 GiB is left."}}, {89, nil}, {91, nil},
		{97, []string{"critical disk:/"}}, {96, nil}, {98, nil}, {87.5, nil},
		{86, []string{"resolved disk:/ Disk / has room again. The alert was open for 14 minutes."}}, {89, nil}, {92, []string{"warning disk:/"}},
	} {
		w.setDisk(step.percent)
		w.round(step.want...)
	}
	says(t, w.pipe().Command("alerts", ""), "1 open alert", "warning: Disk / is 92% full", "disk:/")
}

func TestEachProblemFiresAndResolves(t *testing.T) {
	for name, test := range map[string]struct {
		spoil func(w *world)
		alert string
		// patient problems are believed, and slow ones are believed over, only in the second round.
		patient, slow bool
	}{
		"inodes":       {spoil: func(w *world) { w.host.Disks[0].Inodes.Used = 1000 }, alert: "critical inodes:/"},
		"memory":       {spoil: func(w *world) { w.host.Memory = percentOf(92, 4<<30) }, alert: "warning memory:host"},
		"load":         {spoil: func(w *world) { w.host.Load[1] = 4.1 }, alert: "warning load:host"},
		"failed unit":  {spoil: func(w *world) { w.units[0].State, w.units[0].Detail = "failed", "failed" }, alert: "critical unit:shop.service", slow: true},
		"stopped unit": {spoil: func(w *world) { w.units[0].State, w.units[0].Detail = "inactive", "dead" }, alert: "critical unit:shop.service", patient: true, slow: true},
		"looping unit": {spoil: func(w *world) { w.units[0].Detail = "auto-restart" }, alert: "critical unit:shop.service", patient: true, slow: true},
		"restarting":   {spoil: func(w *world) { w.containers[0].State = "restarting" }, alert: "critical container:db", slow: true},
		"stopped":      {spoil: func(w *world) { w.containers[0].State = "exited" }, alert: "critical container:db", slow: true},
		"unhealthy":    {spoil: func(w *world) { w.containers[0].Health = "unhealthy" }, alert: "warning container:db", slow: true},
		"port":         {spoil: func(w *world) { w.ports[0].Number = 8081 }, alert: "warning port:8081", slow: true},
		"expiring":     {spoil: func(w *world) { w.probes[0].Certificate.Expires = w.now.Add(14 * day) }, alert: "warning certificate:shop.test"},
		"nearly over":  {spoil: func(w *world) { w.probes[0].Certificate.Expires = w.now.Add(3 * day) }, alert: "critical certificate:shop.test"},
		"invalid":      {spoil: func(w *world) { w.probes[0].Certificate.Invalid = "no" }, alert: "critical certificate:shop.test"},
		"5xx":          {spoil: func(w *world) { w.probes[0].Status = 502 }, alert: "critical site:shop.test", patient: true},
		"dns":          {spoil: func(w *world) { w.probes[0].Unresolved = "no" }, alert: "warning dns:shop.test", patient: true},
		"no backup":    {spoil: func(w *world) { w.backups = []server.Backup{{Path: "/b", Missing: true}} }, alert: "warning backup:/b"},
		"old backup": {spoil: func(w *world) {
			w.backups = []server.Backup{{Path: "/b", Newest: "/b/x", Size: 1, Modified: w.now.Add(-25*time.Hour - time.Minute)}}
		}, alert: "warning backup:/b"},
		"guessing":    {spoil: func(w *world) { w.logins.Failures = map[string]int{"192.0.2.1": 400} }, alert: "warning ssh:failures"},
		"no docker":   {spoil: func(w *world) { w.host.Docker, w.containers = false, nil }, alert: "warning check:containers", patient: true},
		"cannot run":  {spoil: func(w *world) { w.broken = []string{"logins"} }, alert: "warning check:logins Pipe cannot watch SSH log-ins", patient: true},
		"bad setting": {spoil: func(w *world) { w.settings = `{"disk_warning": 900}` }, alert: "warning check:settings"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.round()
			test.spoil(w)
			if test.patient {
				w.after(time.Hour)
				w.round(test.alert)
			} else {
				w.after(time.Hour, test.alert)
			}
			w.after(6 * time.Minute)

			healed := newWorld(t)
			healed.now, healed.stateDir = w.now, w.stateDir
			if test.slow {
				healed.round()
			}
			healed.after(6*time.Minute, "resolved")
			healed.after(time.Hour)
		})
	}
}

func TestWhatIsNotAProblemStaysQuiet(t *testing.T) {
	w := newWorld(t)
	w.units = append(w.units, server.Unit{Name: "job.service", State: "active", Detail: "running", Enabled: true, Triggered: true},
		server.Unit{Name: "never.service", State: "inactive", Enabled: true})
	w.containers = append(w.containers, server.Container{Name: "old", State: "exited"}, server.Container{Name: "run", State: "running", OneOff: true})
	w.round()
	w.units[0].State, w.units[0].Detail = "inactive", "dead" // in the middle of a restart
	w.units[1].State, w.units[1].Detail = "inactive", "dead"
	w.containers[2].State = "exited"
	ssh := w.ports
	w.ports = []server.Port{{Protocol: "tcp", Number: 8000}, {Protocol: "udp", Number: 53, Public: true}}
	w.probes[0].Status = 503
	w.after(time.Hour)
	w.units[0].State, w.units[0].Detail = "active", "running"
	w.ports, w.probes[0].Status = ssh, 404
	w.round()
	w.round()
}

func TestAFailingCheckResolvesNothing(t *testing.T) {
	w := newWorld(t)
	w.setDisk(95)
	w.probes[0].Certificate.Expires = w.now.Add(9 * day)
	w.round("warning disk:/", "warning certificate:shop.test")
	w.broken, w.probes[0] = []string{"host"}, server.Probe{Domain: "shop.test", Silent: "nothing listens"}
	w.after(6 * time.Minute)
	w.round("warning check:resources Pipe cannot watch disks", "critical site:shop.test")
	w.broken = nil
	w.round("resolved check:resources")
	w.probes, w.sites.Problems = nil, []string{"Docker does not answer."}
	w.after(6 * time.Minute)
	w.round("info check:proxies")
}

func TestAChangeThatStandsForADayBecomesNormal(t *testing.T) {
	w := newWorld(t)
	w.round()
	w.ports = append(w.ports, server.Port{Protocol: "tcp", Number: 443, Public: true})
	w.containers[0].State = "exited"
	w.after(3*day, "critical container:db", "warning port:443")
	w.after(day, "resolved container:db Container db is still stopped after a day", "resolved port:443 Port 443 is still open after a day")
	w.after(day)
}

func TestThresholdsAreSettings(t *testing.T) {
	w := newWorld(t)
	w.settings = `{"disk_warning": 35, "memory_warning": 20, "interval": "5m"}`
	w.round("warning disk:/", "warning memory:host")
	w.settings = `{"disk_warning": 35, "memory_warning": 20, "ignore": ["d*:/*"]}`
	w.round("resolved disk:/ disk:/ is ignored")
	w.round()
}

func TestSentinel(t *testing.T) {
	w := newWorld(t)
	w.accounts = append(w.accounts, server.Account{Name: "ann", UID: 1000, KeysHidden: true})
	w.round("info check:keys")
	w.accounts[1].KeysHidden, w.accounts[1].Keys = false, []server.Key{{Type: "ssh-rsa", Fingerprint: "SHA256:old"}}
	w.round("resolved check:keys")

	w.accounts[0].Keys = []server.Key{{Type: "ssh-ed25519", Fingerprint: "SHA256:new", File: "/root/.ssh/authorized_keys"}}
	w.accounts[1].Groups = []string{"sudo"}
	w.accounts = append(w.accounts, server.Account{Name: "toor"}, server.Account{Name: "redis", UID: 110})
	w.setuid = []string{"/tmp/sh", "/usr/bin/sudo"}
	w.configs = []server.ConfigFile{
		{Path: "/etc/sudoers", Kind: "sudoers", Digest: "b"}, {Path: "/etc/ld.so.preload", Kind: "preload", Digest: "c"},
		{Path: "/etc/ssh/sshd_config", Kind: "sshd", Digest: "d"}, {Path: "/etc/hosts", Kind: "system", Digest: "e"},
	}
	w.origins = map[string]server.Origin{"/usr/bin/sudo": server.OriginPackage, "/etc/ssh/sshd_config": server.OriginPipe}
	w.round("warning account:ann", "info account:redis", "critical account:toor", "critical key:root SHA256:new",
		"critical setuid:/tmp/sh", "critical config:/etc/ld.so.preload", "warning config:/etc/sudoers")
	w.round()
}

func TestLogins(t *testing.T) {
	w := newWorld(t)
	login := func(address, method string, failures int) {
		w.logins.Accepted = append(w.logins.Accepted, server.Login{At: w.now, User: "root", Address: address, Method: method, FailuresBefore: failures})
	}
	login("2001:db8::1", "publickey", 0)
	w.round()
	login("2001:db8::2", "publickey", 9)
	w.round()
	login("192.0.2.1", "password", 4)
	w.round("warning login:root@192.0.2.1")
	login("192.0.2.1", "password", 5)
	w.round("critical login:root@192.0.2.1 The password of root may have been guessed")
	w.round()
	for _, step := range []struct {
		failures int
		want     []string
	}{{59, nil}, {60, []string{"warning ssh:failures"}}, {31, nil}, {29, []string{"resolved"}}} {
		w.logins.Failures = map[string]int{"192.0.2.9": step.failures}
		w.round(step.want...)
	}
}

func TestForecastSuggestsThenWarns(t *testing.T) {
	w := newWorld(t)
	var got []string
	for hour := range 30 {
		w.setDisk(60 + float64(hour)*10/24)
		got = append(got, w.alertsAfter(time.Hour)...)
	}
	want := []string{
		"info forecast:/ Disk / will be full in about 3 days. It is at 64% (65 GiB of 100 GiB) and gains 10.0 points a day.",
		"warning forecast:/ Disk / will be full in about ",
	}
	if len(got) != 2 || got[0] != want[0] || got[1][:len(want[1])] != want[1] {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSuggestionsKeepTheirCooldowns(t *testing.T) {
	w := newWorld(t)
	w.reboot.Since = w.now.Add(-3 * day)
	w.spaces = []server.Space{{What: "old logs", Bytes: 11 << 30}}
	w.round("info space:host 11 GiB of disk space can be freed", "info reboot:host")
	for range 2 {
		w.containers[0].Restarts++
		w.after(time.Hour)
	}
	w.containers[0].Restarts++
	w.after(time.Hour, "info restarts:db Container db restarted 3 times in a day")
	w.host.Memory = percentOf(80, 4<<30)
	w.after(21*time.Hour, "info growth:memory Memory use rose from 30% to 80% in a day")
	w.after(5 * day)
	w.after(day, "info space:host", "info reboot:host")
}

func TestALostStateIsReported(t *testing.T) {
	w := newWorld(t)
	if err := os.WriteFile(filepath.Join(w.stateDir, "state.json"), []byte(`{"Board": `), 0o600); err != nil {
		t.Fatal(err)
	}
	says(t, w.pipe().Command("alerts", ""), "The alerts are unknown")
	w.round("warning check:state")
	w.round()
}

func TestAlertsStayQuietWhenNoNewFileCanBeWritten(t *testing.T) {
	w := newWorld(t)
	w.round()
	// A directory in the way fails the write as a full disk would.
	if err := os.MkdirAll(filepath.Join(w.stateDir, "state.json.new", "x"), 0o700); err != nil {
		t.Fatal(err)
	}
	w.setDisk(100)
	w.round("critical disk:/")
	w.round()
}
