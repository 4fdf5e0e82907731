package harness

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
	"github.com/pipe-chatops/pipe/bot/internal/chat/telegram/telegramtest"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
)

// Options says how a test's Pipe differs from the usual one.
type Options struct {
	// Model is a new fake Gemini by default.
	Model *llmtest.Server
	// NoModel and NoTelegram leave those out.
	NoModel, NoTelegram bool
	// Config is added to config.toml, ahead of the harness's own tables. A
	// plugin is disabled unless its table is here.
	Config string
	// Env adds NAME=value entries to the environment.
	Env []string
}

// Pipe is one installation, with its fakes.
type Pipe struct {
	Model    *llmtest.Server
	Telegram *telegramtest.Server
	// Admin and SecondAdmin may change things, Viewer may read, and Stranger is unknown.
	Admin, SecondAdmin, Viewer, Stranger telegramtest.User
	// Home is the default working directory, and the place for the test's files.
	Home, DataDir, ConfigFile string
	Options                   Options

	t      testing.TB
	log    lockedBuffer
	daemon *exec.Cmd
	exited chan struct{}
}

// Start is New followed by Serve.
func Start(t testing.TB, options Options) *Pipe {
	t.Helper()
	p := New(t, options)
	p.Serve()
	return p
}

// New sets up an installation without starting it.
func New(t testing.TB, options Options) *Pipe {
	t.Helper()
	Bin(t)
	// Not t.TempDir: sockets need a short path, plugins' users must be able to
	// pass through it, and a test's name in it could read like a secret's.
	dir, err := os.MkdirTemp("", "e2e")
	Must(t, err)
	t.Cleanup(func() { Must(t, os.RemoveAll(dir)) })
	Must(t, os.Chmod(dir, 0o755))
	p := &Pipe{
		t: t, Options: options, Model: options.Model,
		Home: filepath.Join(dir, "home"), DataDir: filepath.Join(dir, "data"), ConfigFile: filepath.Join(dir, "config.toml"),
	}
	Must(t, os.Mkdir(p.Home, 0o755))
	if p.Model == nil && !options.NoModel {
		p.Model = llmtest.New(t, llmtest.Gemini)
	}
	if !options.NoTelegram {
		p.Telegram = telegramtest.New(t)
		p.Admin, p.SecondAdmin = p.Telegram.User(1001, "Admin"), p.Telegram.User(1002, "Second")
		p.Viewer, p.Stranger = p.Telegram.User(2001, "Viewer"), p.Telegram.User(6666, "Stranger")
	}
	p.Configure(options.Config)
	t.Cleanup(func() {
		p.Stop()
		if t.Failed() {
			t.Logf("the daemon's log:\n%s", p.Log())
		}
	})
	return p
}

// Configure rewrites config.toml with extra in place of Options.Config.
func (p *Pipe) Configure(extra string) {
	p.t.Helper()
	text := fmt.Sprintf("data_dir = %q\n%s\n", p.DataDir, extra)
	// A refresh of VIBE would be a request that no test has scripted.
	if !strings.Contains(extra, "[memory]") {
		text += fmt.Sprintf("[memory]\nvibe_every = 0\nscan = [%q]\n", p.Home)
	}
	if p.Model != nil {
		text += p.Model.Config() + "\n"
	}
	if p.Telegram != nil {
		text += fmt.Sprintf("[telegram]\ntoken = %q\napi_url = %q\nadmins = [1001, 1002]\nviewers = [2001]\n", telegramtest.Token, p.Telegram.URL)
	}
	plugins, _ := filepath.Glob(filepath.Join(Bin(p.t), "pipe-plugin-*"))
	for _, plugin := range plugins {
		if table := "[plugins." + strings.TrimPrefix(filepath.Base(plugin), "pipe-plugin-") + "]"; !strings.Contains(extra, table) {
			text += table + "\nenabled = false\n"
		}
	}
	Must(p.t, os.WriteFile(p.ConfigFile, []byte(text), 0o600))
}

// Command returns `pipe --config ... args`, unstarted.
func (p *Pipe) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(Bin(p.t), "pipe"), append([]string{"--config", p.ConfigFile}, args...)...)
	cmd.Dir = p.Home
	cmd.Env = append([]string{
		"HOME=" + p.Home, "PATH=" + os.Getenv("PATH"), "DOCKER_HOST=unix://" + p.Home + "/no-docker.sock",
		// Loopback bypasses a proxy, so only a request that would leave the machine meets this dead one.
		"HTTP_PROXY=http://127.0.0.1:1", "HTTPS_PROXY=http://127.0.0.1:1",
	}, p.Options.Env...)
	return cmd
}

// Run runs a subcommand, or with no arguments the terminal chat, to its end.
func (p *Pipe) Run(input string, args ...string) (stdout, stderr string, err error) {
	ctx, cancel := context.WithTimeout(p.t.Context(), 2*chattest.Patience)
	defer cancel()
	var out, errOut bytes.Buffer
	cmd := p.Command(ctx, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &out, &errOut
	err = cmd.Run()
	return out.String(), errOut.String(), err
}

// Type sends lines to the terminal chat and returns what it printed.
func (p *Pipe) Type(lines ...string) string {
	p.t.Helper()
	stdout, stderr, err := p.Run(strings.Join(lines, "\n") + "\n")
	if err != nil {
		p.t.Fatalf("the terminal chat failed: %v\n%s%s", err, stdout, stderr)
	}
	return stdout
}

// Serve starts the daemon and waits until it is up.
func (p *Pipe) Serve() {
	p.t.Helper()
	const banner = "Pipe is running"
	starts := strings.Count(p.Log(), banner)
	daemon, exited := p.Command(context.Background(), "serve"), make(chan struct{})
	daemon.Stdout, daemon.Stderr, daemon.WaitDelay = &p.log, &p.log, time.Second
	Must(p.t, daemon.Start())
	p.daemon, p.exited = daemon, exited
	go func() {
		_ = daemon.Wait() // Stop reads the exit status
		close(exited)
	}()
	chattest.Eventually(p.t, "the daemon to start", func() bool {
		select {
		case <-exited:
			p.t.Fatalf("the daemon exited:\n%s", p.Log())
		default:
		}
		return strings.Count(p.Log(), banner) > starts
	})
}

// Stop ends the daemon, if it runs, and requires a clean exit.
func (p *Pipe) Stop() {
	p.t.Helper()
	if p.daemon == nil {
		return
	}
	_ = p.daemon.Process.Signal(syscall.SIGTERM) // it may have gone already
	select {
	case <-p.exited:
		if !p.daemon.ProcessState.Success() {
			p.t.Errorf("the daemon ended with %s", p.daemon.ProcessState)
		}
	case <-time.After(chattest.Patience):
		p.t.Error("the daemon did not stop")
		_ = p.daemon.Process.Signal(syscall.SIGQUIT) // prints its goroutines
		<-p.exited
	}
	p.daemon = nil
}

// Kill ends the daemon with SIGKILL.
func (p *Pipe) Kill() {
	p.t.Helper()
	Must(p.t, p.daemon.Process.Kill())
	<-p.exited
	p.daemon = nil
}

// PID returns the daemon's process id.
func (p *Pipe) PID() int { return p.daemon.Process.Pid }

// Log returns all that the daemon has logged, across restarts.
func (p *Pipe) Log() string { return p.log.String() }

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

// Listener returns the base URL of the listener that a setting such as
// "webhook.listen" opened last, which lets tests configure port 0.
func (p *Pipe) Listener(setting string) string {
	p.t.Helper()
	parts := strings.Split(p.Log(), "for="+setting+" address=")
	if len(parts) < 2 {
		p.t.Fatalf("nothing listens for %s", setting)
	}
	return "http://" + strings.Fields(parts[len(parts)-1])[0]
}
