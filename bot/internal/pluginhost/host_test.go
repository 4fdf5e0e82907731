package pluginhost

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/sdk/wire"
)

func TestAnIdlePluginStopsAndKeepsItsState(t *testing.T) {
	t.Parallel()
	_, tool := stranger(t, func(c *Config) { c.Idle = 20 * time.Millisecond })
	mustUse(t, tool, "remember", "kept")
	pid := mustUse(t, tool, "pid", "")
	eventually(t, "the process is gone", func() bool { return !isAlive(pid) })
	if note := mustUse(t, tool, "recall", ""); note != "kept" {
		t.Errorf("the next process recalled %q", note)
	}
}

func TestManifestsAreCached(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.place("watcher")
	f.place("unlisted")
	f.tool("watcher")

	// A closed host can start nothing.
	restarted := New(f.config)
	restarted.Close()
	if tools := restarted.Tools(t.Context()); len(tools) != 1 || tools[0].Spec().Name != "watcher_tool" {
		t.Errorf("after a restart the tools are %v", tools)
	}
	f.set("watcher", "off")
	if len(f.Tools(t.Context()))+len(f.Commands(t.Context())) > 0 {
		t.Error("a disabled plugin is offered")
	}
}

func TestRemovingTakesEffectAtOnce(t *testing.T) {
	t.Parallel()
	f, tool := stranger(t)
	mustUse(t, tool, "remember", "x")
	elsewhere := New(f.config)
	defer elsewhere.Close()
	must(t, elsewhere.Remove(t.Context(), "probe"))

	_, err := use(t, tool, newSession(), "pid", "")
	wantError(t, err, "has been removed")
	if _, err := os.Stat(f.home("probe")); !os.IsNotExist(err) || len(f.Tools(t.Context())) > 0 {
		t.Errorf("something is left: %v", err)
	}
	wantError(t, f.Remove(t.Context(), "../probe"), "no plugin is named")
	wantError(t, f.Remove(t.Context(), "patch"), "enabled = false")
}

func TestExamineRefuses(t *testing.T) {
	t.Parallel()
	f := newFixture(t, func(c *Config) { c.Taken = func() Names { return Names{Commands: []string{"late_now"}} } })
	text := filepath.Join(f.dir, "notes.txt")
	must(t, os.WriteFile(text, []byte("hello"), 0o644))
	impostor := filepath.Join(f.dir, "patch")
	must(t, os.Symlink(probeBinary(), impostor))
	for path, want := range map[string]string{
		f.place("shadow"): "the tool read_file belongs to Pipe",
		f.place("late"):   "the command /late_now belongs to Pipe",
		f.place("Upper"):  "must start with a-z",
		f.place("mute"):   "usage: mute FILE) before its handshake",
		impostor:          `the name "patch" belongs to Pipe`,
		text:              "must be a static binary",
		f.dir:             "is not a file",
	} {
		_, err := f.Examine(t.Context(), path)
		wantError(t, err, want)
	}
}

func TestStatusNamesAPluginThatIsDown(t *testing.T) {
	t.Parallel()
	f, _ := stranger(t)
	f.set("probe", `{"greeting": "all well"}`)
	must(t, os.WriteFile(filepath.Join(f.dir, "pipe-plugin-watcher"), []byte("damaged"), 0o755))
	sections := f.Sections(t.Context(), newSession(), PageStatus)
	if len(sections) != 2 || sections[0].Plugin != "watcher" || sections[0].Err == nil || sections[1].Reply.Text != "all well" {
		t.Errorf("%+v", sections)
	}
}

func TestSettingsAndSecrets(t *testing.T) {
	t.Parallel()
	f, _ := stranger(t)
	f.set("probe", `{"greting": "hi", "interval": "soon", "secrets": {"token": "s3cret", "other": "x"}}`)
	if seen := mustUse(t, f.tool("probe"), "settings", ""); strings.Contains(seen, "s3cret") || !strings.Contains(seen, "greting") {
		t.Errorf("the plugin saw %s", seen)
	}
	infos, err := f.List(t.Context())
	must(t, err)
	for _, want := range []string{"greting is unknown; its keys are api_url, greeting, interval", `"soon" is not a schedule`, "no secret named other"} {
		if !strings.Contains(strings.Join(infos[0].Problems, "\n"), want) {
			t.Errorf("%q is not among %q", want, infos[0].Problems)
		}
	}

	sent := func(origin string) string {
		header, _ := f.Credentials(t.Context(), "probe", origin)
		return header.Get("Authorization")
	}
	if sent("https://api.example.com:443") != "Bearer s3cret" || sent("http://api.example.com:80") != "" {
		t.Error("the secret is not bound to its origin")
	}
	f.set("probe", `{"api_url": "http://localhost:81/v1", "secrets": {"token": "s3cret"}}`)
	if sent("http://localhost:81") != "Bearer s3cret" || sent("https://api.example.com:443") != "" {
		t.Error("the secret did not follow the configured origin")
	}
}

func TestAJobRunsInTheBackground(t *testing.T) {
	t.Parallel()
	f, _ := stranger(t)
	f.set("probe", `{"interval": 1}`)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { f.Run(ctx, func(via string) action.Session { return newSession().Background(via) }) })
	eventually(t, "a round is audited", func() bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		return len(f.audited) > 0
	})
	cancel()
	running.Wait()
	if alert := f.alerts[0]; alert.Plugin != "probe" || alert.Title != "Full [REDACTED]" || alert.Detail != "true" {
		t.Errorf("%+v", alert)
	}
	restarted := &scheduler{host: f.Host, jobs: map[jobKey]*jobState{}}
	must(t, restarted.load(t.Context()))
	if restarted.jobs[jobKey{"probe", "round"}] == nil {
		t.Error("the round was not recorded")
	}
}

func TestWhenAJobIsDue(t *testing.T) {
	t.Parallel()
	zone := time.FixedZone("", 2*3600)
	at := func(text string) time.Time {
		parsed, _ := time.ParseInLocation("02 15:04", text, zone)
		if text == "" {
			return parsed
		}
		return parsed.AddDate(2030, 0, 0)
	}
	for name, c := range map[string]struct{ schedule, lastRun, seen, now, want string }{
		"a first round waits for the start": {"6h", "", "10 12:00", "10 12:00", "10 12:01"},
		"a restart keeps the interval":      {"6h", "10 09:00", "10 12:00", "10 12:00", "10 15:00"},
		"the clock was set back":            {"6h", "20 09:00", "10 11:00", "10 12:00", "10 11:01"},
		"daily, later today":                {"07:00", "", "10 06:00", "10 06:00", "10 07:00"},
		"daily, installed just after":       {"07:00", "", "10 07:10", "10 07:10", "11 07:00"},
		"daily, has just run":               {"07:00", "10 07:00", "09 00:00", "10 07:00", "11 07:00"},
		"daily, missed by a little":         {"07:00", "09 07:00", "10 07:10", "10 07:10", "10 07:00"},
		"daily, missed by hours":            {"07:00", "09 07:00", "10 15:00", "10 15:00", "11 07:00"},
		"off":                               {"off", "", "10 12:00", "10 12:00", ""},
	} {
		schedule, err := wire.ParseSchedule(c.schedule)
		must(t, err)
		state := jobState{lastRun: at(c.lastRun).UTC(), seen: at(c.seen)}
		if due, scheduled := state.next(schedule, at(c.now)); scheduled != (c.want != "") || scheduled && !due.Equal(at(c.want)) {
			t.Errorf("%s: due %v, scheduled %v", name, due, scheduled)
		}
	}
}
