package pluginhost

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/store/storetest"
	"github.com/pipe-chatops/pipe/security/audit"
	"github.com/pipe-chatops/pipe/security/policy"
	"github.com/pipe-chatops/pipe/security/sandbox"
)

// binEnv hands the built binaries to tests, also those run again as another user.
const binEnv = "PLUGINHOST_TEST_BIN"

func TestMain(m *testing.M) {
	if os.Getenv(binEnv) != "" {
		os.Exit(m.Run())
	}
	code := 1
	dir, err := os.MkdirTemp("", "pluginhost-")
	if err == nil {
		err = build(dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

func build(dir string) error {
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir, "./testdata/probe", "../../../security/sandbox/cmd/pipe-sandbox")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build: %w\n%s", err, output)
	}
	if err := os.Chmod(dir, 0o755); err != nil {
		return err
	}
	return os.Setenv(binEnv, dir)
}

func probeBinary() string { return filepath.Join(os.Getenv(binEnv), "probe") }

// fixture is a host with a recording stand-in for everything around it.
type fixture struct {
	*Host
	t   testing.TB
	dir string

	mu       sync.Mutex
	settings map[string]string
	audited  []audit.Entry
	alerts   []Alert
}

func newFixture(t testing.TB, adjust ...func(*Config)) *fixture {
	t.Helper()
	box, err := sandbox.New(sandbox.Config{Program: filepath.Join(os.Getenv(binEnv), sandbox.ProgramName)})
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{t: t, dir: t.TempDir(), settings: map[string]string{}}
	config := Config{
		BinDir: f.dir, StateRoot: filepath.Join(f.dir, "state"), DB: storetest.Open(t), Sandbox: box, Notifier: f,
		Log: slog.New(slog.DiscardHandler), Idle: time.Hour,
		Redact: strings.NewReplacer("hunter2", "[REDACTED]").Replace,
		Settings: func(name string) (json.RawMessage, bool) {
			f.mu.Lock()
			defer f.mu.Unlock()
			return json.RawMessage(strings.TrimPrefix(f.settings[name], "off")), f.settings[name] != "off"
		},
		Audit: func(entry audit.Entry) {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.audited = append(f.audited, entry)
		},
	}
	for _, change := range adjust {
		change(&config)
	}
	f.Host = New(config)
	t.Cleanup(f.Close)
	return f
}

func (f *fixture) Alert(_ context.Context, alert Alert) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.alerts = append(f.alerts, alert)
	return nil
}

func (f *fixture) Report(context.Context, Report) error { return nil }

func (f *fixture) set(plugin, table string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.settings[plugin] = table
}

// place puts the probe beside Pipe under a plugin's name.
func (f *fixture) place(name string) string {
	f.t.Helper()
	path := filepath.Join(f.dir, "pipe-plugin-"+name)
	if err := os.Symlink(probeBinary(), path); err != nil {
		f.t.Fatal(err)
	}
	return path
}

func (f *fixture) add(path string) {
	f.t.Helper()
	candidate, err := f.Examine(f.t.Context(), path)
	if err == nil {
		err = f.Add(f.t.Context(), candidate)
	}
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) tool(plugin string) action.Tool {
	f.t.Helper()
	tools := f.Tools(f.t.Context())
	i := slices.IndexFunc(tools, func(tool action.Tool) bool { return tool.Spec().Name == plugin+"_tool" })
	if i < 0 {
		infos, _ := f.List(f.t.Context())
		f.t.Fatalf("%s has no tool: %+v", plugin, infos)
	}
	return tools[i]
}

// stranger returns a fixture with the probe added as "probe".
func stranger(t testing.TB, adjust ...func(*Config)) (*fixture, action.Tool) {
	t.Helper()
	f := newFixture(t, adjust...)
	f.add(f.place("probe"))
	return f, f.tool("probe")
}

func use(t testing.TB, tool action.Tool, s *session, do, with string) (action.Reply, error) {
	args, _ := json.Marshal(map[string]string{"do": do, "with": with})
	return tool.Call(t.Context(), action.Call{Session: s, Args: args})
}

func mustUse(t testing.TB, tool action.Tool, do, with string) string {
	t.Helper()
	reply, err := use(t, tool, newSession(), do, with)
	if err != nil {
		t.Fatalf("%s: %v", do, err)
	}
	return reply.Text
}

func wantError(t testing.TB, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting until " + what)
		}
	}
}

// session runs nothing. A script that starts with "rm" is pending; any other echoes itself.
type session struct {
	action.Session
	actor action.Actor
	*seen
}

type seen struct {
	mu      sync.Mutex
	plans   []action.Plan
	origins []policy.Origin
	urls    []string
	tainted bool
	// delay, if set, runs within each plan.
	delay func()
}

func newSession() *session {
	return &session{actor: action.Actor{Role: policy.Admin, Origin: policy.Model}, seen: &seen{}}
}

func (s *session) Do(_ context.Context, plan action.Plan) action.Outcome {
	if s.delay != nil {
		s.delay()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.plans, s.origins = append(s.plans, plan), append(s.origins, s.actor.Origin)
	var script string
	if command := plan.Steps[0].Command; command != nil {
		script = command.Script
	}
	if strings.HasPrefix(script, "rm") {
		return action.Outcome{Status: action.Pending, Approval: "a1"}
	}
	return action.Outcome{Status: action.Done, Results: []action.Result{{Output: script}}}
}

func (s *session) Actor() action.Actor { return s.actor }
func (s *session) Progress(string)     {}
func (s *session) Dir() string         { return "/" }
func (s *session) AllowURL(url string) { s.urls = append(s.urls, url) }

func (s *session) Taint() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tainted = true
}

func (s *session) Background(name string) action.Session {
	worker := *s
	worker.actor.Origin, worker.actor.Via = policy.Background, name
	return &worker
}
