package targets

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
	"github.com/pipe-chatops/pipe/bot/internal/gate/executor"
	"github.com/pipe-chatops/pipe/bot/internal/runner/ssh/sshtest"
	"github.com/pipe-chatops/pipe/security/audit"
	"github.com/pipe-chatops/pipe/security/policy"
	"github.com/pipe-chatops/pipe/security/redact"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFleet(t testing.TB) *Fleet {
	dir := t.TempDir()
	config := filepath.Join(dir, "ssh_config")
	must(t, os.WriteFile(config, []byte("IdentityAgent none\nUserKnownHostsFile none\nIdentityFile "+filepath.Join(dir, "key")+"\n"), 0o600))
	must(t, os.Mkdir(filepath.Join(dir, Registry), 0o700))
	f := New(Config{DataDir: dir, SSHConfig: config, Local: func() executor.Machine { return executor.Machine{} }})
	t.Cleanup(func() { f.Close() })
	return f
}

func (f *Fleet) put(t testing.TB, name, content string) {
	must(t, os.WriteFile(filepath.Join(f.config.DataDir, fileOf(name)), []byte(content), 0o600))
}

func TestAddingChecksEveryField(t *testing.T) {
	f := newFleet(t)
	add := func(name, content string) (executor.Edit, error) {
		return f.Edit(t.Context(), action.Actor{}, action.Registry{Operation: opAdd, Key: name, Content: content})
	}
	for _, c := range []struct{ name, content, want string }{
		{"all", `{"kind":"local"}`, "reserved"},
		{"host", `{"kind":"local"}`, "reserved"},
		{"../x", `{"kind":"local"}`, "not a usable name"},
		{"a#1", `{"kind":"local"}`, "not a usable name"},
		{"Web", `{"kind":"local"}`, "not a usable name"},
		{strings.Repeat("a", 33), `{"kind":"local"}`, "not a usable name"},
		{"a", `{"kind":"telnet"}`, "kind must be"},
		{"a", `{"kind":"ssh"}`, "needs host"},
		{"a", `{"kind":"ssh","host":"-oProxyCommand"}`, "cannot start with -"},
		{"a", `{"kind":"ssh","host":"a b"}`, "host may hold"},
		{"a", `{"kind":"ssh","host":"a:22"}`, "port has a field"},
		{"a", `{"kind":"ssh","host":"a","port":70000}`, "port must be"},
		{"a", `{"kind":"ssh","host":"a","password":"x"}`, "unknown field"},
		{"a", `{"kind":"ssh","host":"a","identity_file":"key"}`, "absolute path"},
		{"a", `{"kind":"ssh","host":"a","pod":"b"}`, "has no pod"},
		{"a", `{"kind":"docker","container":"a;b"}`, "container may hold"},
		{"a", `{"kind":"kubernetes"}`, "needs context"},
		{"a", `{"kind":"kubernetes","context":"a","container":"b"}`, "needs the pod"},
		{"a", `{"kind":"kubernetes","context":"a","kubeconfig":"/srv/app/cluster.yaml"}`, "keep it in ~/.kube"},
		{"a", `{"kind":"local","description":"one\ntwo"}`, "one line"},
	} {
		if _, err := add(c.name, c.content); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %s: got %v, want %q", c.name, c.content, err, c.want)
		}
	}

	want := Target{Name: "db", Kind: SSH, Host: "fd00::1", User: "deploy", Port: 2222, Description: `the "main" one`}
	content, _ := json.Marshal(want)
	edit, err := add("db", string(content))
	must(t, err)
	f.put(t, "db", string(edit.Content))
	f.put(t, "typo", "kind = 'ssh'\nhost = 'a'\nprot = 2\n")
	if got, err := f.List(); len(got) != 1 || got[0] != want || err == nil || !strings.Contains(err.Error(), "no field named prot") {
		t.Errorf("listed %+v, %v", got, err)
	}
	listed, err := f.Inspect(t.Context(), action.Actor{}, nil)
	if want := `[{"name":"db","kind":"ssh","address":"deploy@[fd00::1]:2222","description":"the \"main\" one"}]`; string(listed) != want {
		t.Errorf("plugins are given %s (%v), want %s", listed, err, want)
	}
	for i := range maxTargets - 2 {
		f.put(t, fmt.Sprint("t", i), "kind = 'local'")
	}
	if _, err := add("more", `{"kind":"local"}`); err == nil {
		t.Error("a target beyond the limit was accepted")
	}
	if edit, err := add("db", `{"kind":"local"}`); err != nil || !strings.Contains(edit.Warnings[0], "replaces") {
		t.Errorf("replacing at the limit: %+v, %v", edit, err)
	}
	if _, err := f.Edit(t.Context(), action.Actor{Origin: policy.Model}, action.Registry{Operation: opTrust}); err == nil || !strings.Contains(err.Error(), "only a person") {
		t.Errorf("a model trusting a key: %v", err)
	}
}

// everywhere returns /run @all over so many servers, through the real gate, redactor and audit log.
func everywhere(t testing.TB, servers int) func() time.Duration {
	f := newFleet(t)
	key, _ := sshtest.NewKey(t, filepath.Join(f.config.DataDir, "key"))
	for i := range servers {
		server := sshtest.New(t, sshtest.Options{Admits: key.PublicKey(), Delay: 50 * time.Millisecond, Answer: "up 3 days"})
		f.put(t, fmt.Sprint("web-", i), fmt.Sprintf("kind = 'ssh'\nhost = %q\nport = %d\n", server.Host, server.Port))
	}
	log, err := audit.Open(filepath.Join(f.config.DataDir, audit.FileName))
	must(t, err)
	redactor := redact.New()
	g := gate.New(gate.Config{Audit: func(entry audit.Entry) { _ = log.Append(entry) }, Redactor: redactor, Log: slog.Default()})
	g.PinWith(f.Pin)
	g.Handle(action.KindCommand, executor.Command{Server: executor.Server{Machines: f.Machine}, ReadTimeout: time.Minute, Redact: redactor.Text})
	session := g.Session(action.Actor{Role: policy.Admin, Origin: policy.Typed}, nil, nil)
	return func() time.Duration {
		start := time.Now()
		reply, err := f.RunAll(context.Background(), session, "uptime -p", nil)
		must(t, err)
		if groups := reply.Outcome.Results; len(groups) != 1 || groups[0].Output != "up 3 days" || len(strings.Fields(groups[0].Target)) != servers {
			t.Fatalf("the answers were %+v", groups)
		}
		return time.Since(start)
	}
}

func TestAHundredTargetsGiveOneAnswer(t *testing.T) { everywhere(t, maxTargets)() }

// BenchmarkRunAll reports how many times as long 100 targets take as one: at
// first contact, and with their connections open. It fails above 5.
func BenchmarkRunAll(b *testing.B) {
	var oneCold, manyCold, oneWarm, manyWarm time.Duration
	for b.Loop() {
		one, many := everywhere(b, 1), everywhere(b, maxTargets)
		oneCold, manyCold = oneCold+one(), manyCold+many()
		oneWarm, manyWarm = oneWarm+one(), manyWarm+many()
	}
	for unit, ratio := range map[string]float64{"cold-ratio": manyCold.Seconds() / oneCold.Seconds(), "warm-ratio": manyWarm.Seconds() / oneWarm.Seconds()} {
		if b.ReportMetric(ratio, unit); ratio > 5 {
			b.Errorf("%s is %.1f", unit, ratio)
		}
	}
	b.ReportMetric(float64(manyWarm.Milliseconds())/float64(b.N), "ms/100-warm")
}
