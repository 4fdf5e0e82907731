package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/app"
	"github.com/pipe-chatops/pipe/bot/internal/chat/terminal"
	"github.com/pipe-chatops/pipe/bot/internal/config"
	"github.com/pipe-chatops/pipe/bot/internal/llm/providers"
	"github.com/pipe-chatops/pipe/bot/internal/runner"
	"github.com/pipe-chatops/pipe/bot/internal/runner/docker"
	"github.com/pipe-chatops/pipe/bot/internal/store"
	"github.com/pipe-chatops/pipe/security/audit"
	"github.com/pipe-chatops/pipe/security/redact"
	"github.com/pipe-chatops/pipe/security/sandbox"
)

// note is a check's result when something is left out or weaker, but not broken.
type note string

func (n note) Error() string { return string(n) }

type doctor struct{ *config.Config }

// Diagnose prints a line for each part of an installation, each failure with
// its fix, and returns an error if any failed. It is safe beside a running daemon.
func Diagnose(ctx context.Context, cfg *config.Config, out io.Writer) error {
	d, redactor, failures := doctor{cfg}, redact.New(cfg.Secrets()...), 0
	for _, part := range []struct {
		name  string
		check func(context.Context) (string, error)
	}{
		{"Config", d.config}, {"Data", d.data}, {"Daemon", d.daemon}, {"Model", d.model}, {"Telegram", d.telegram}, {"Slack", d.slack},
		{"Docker", d.docker}, {"Sandbox", d.sandbox}, {"Host", d.host}, {"Plugins", d.plugins}, {"Audit log", d.auditLog},
	} {
		mark := "✓"
		text, err := part.check(ctx)
		if _, minor := errors.AsType[note](err); minor {
			mark, text = "-", err.Error()
		} else if err != nil {
			mark, text = "✗", err.Error()
			failures++
		}
		fmt.Fprintf(out, "%s %-10s %s\n", mark, part.name, strings.ReplaceAll(redactor.Known(text), "\n", "\n"+strings.Repeat(" ", 13)))
	}
	if failures > 0 {
		return fmt.Errorf("checks that failed: %d", failures)
	}
	return nil
}

func (d doctor) config(context.Context) (string, error) {
	lines := []string{cmp.Or(d.File, "No file, so the defaults apply; `pipe init` writes one.")}
	if lines = append(lines, d.Hints...); len(lines) > 1 || d.File == "" {
		return "", note(strings.Join(lines, "\n"))
	}
	return d.File, nil
}

func (d doctor) data(ctx context.Context) (string, error) {
	if err := os.MkdirAll(d.DataDir, 0o700); err != nil {
		return "", fmt.Errorf("%w; run as Pipe's user, or set data_dir", err)
	}
	db, err := store.Open(ctx, d.DataDir)
	if err != nil {
		return "", fmt.Errorf("%w; check the owner of %s and the free space", err, d.DataDir)
	}
	return d.DataDir, db.Close()
}

func (d doctor) daemon(context.Context) (string, error) {
	if !terminal.Listening(d.DataDir) {
		return "", note("Not running; start it with `systemctl enable --now pipe` or `pipe serve`.")
	}
	return "Running", nil
}

func (d doctor) model(ctx context.Context) (string, error) {
	options := app.ModelOptions(d.Config)
	// The database remembers a switch made with /providers.
	if db, err := store.Open(ctx, d.DataDir); err == nil {
		defer db.Close()
		options.DB = db
	}
	if set, err := providers.New(ctx, options); err == nil && set.Ready() != nil {
		return "", note(set.Ready().Error())
	}
	return checkModel(ctx, options)
}

func (d doctor) telegram(ctx context.Context) (string, error) {
	return checkChat(ctx, "telegram", d.Telegram.Enabled(), d.Telegram.Admins, func() (platform, error) { return newTelegram(d.Telegram) })
}

func (d doctor) slack(ctx context.Context) (string, error) {
	return checkChat(ctx, "slack", d.Slack.Enabled(), d.Slack.Admins, func() (platform, error) { return newSlack(d.Slack, nil) })
}

func checkChat(ctx context.Context, section string, enabled bool, admins []string, connect func() (platform, error)) (string, error) {
	if !enabled {
		return "", note("Not set up; see docs/" + section + ".md.")
	}
	adapter, err := connect()
	if err != nil {
		return "", err
	}
	name, err := botName(ctx, adapter)
	if err == nil && len(admins) == 0 {
		err = fmt.Errorf("%s has no admin; write to it, then copy your id from Pipe's log into %s.admins", name, section)
	}
	return fmt.Sprintf("%s, admins: %d", name, len(admins)), err
}

func (d doctor) docker(ctx context.Context) (string, error) {
	engine := docker.New(os.Getenv("DOCKER_HOST"))
	defer engine.Close()
	if !engine.Present() {
		return "", note("Not found; the workshop, image patches and stdio MCP servers need it.")
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	containers, err := engine.Containers(ctx)
	if err != nil {
		return "", fmt.Errorf("%w; start Docker, and see that Pipe's user may open its socket", err)
	}
	return fmt.Sprintf("Containers: %d", len(containers)), nil
}

func (d doctor) sandbox(ctx context.Context) (string, error) {
	box, err := sandbox.New(sandbox.Config{Mode: sandbox.Mode(d.Security.Sandbox)})
	if err != nil {
		return "", err
	}
	result, err := (&runner.Local{Sandbox: box}).Run(ctx, runner.Request{Script: "uname", Facts: app.Facts(d.Config)})
	if err == nil && result.ExitCode != 0 {
		err = errors.New(strings.TrimSpace(result.Output.String()))
	}
	switch status := box.Status(); {
	case err != nil:
		return "", fmt.Errorf("a plain read failed (%w); install pipe-sandbox from the same build beside pipe", err)
	case !status.Full:
		return "", note(status.Summary)
	default:
		return status.Summary, nil
	}
}

func (d doctor) plugins(ctx context.Context) (string, error) {
	host, err := app.OpenPlugins(ctx, d.Config)
	if err != nil {
		return "", err
	}
	defer host.Close()
	installed, err := host.Installed(ctx)
	if err != nil {
		return "", err
	}
	hints, mistake := d.CheckPlugins(installed)
	all, err := host.List(ctx)
	err = errors.Join(err, mistake)
	var working []string
	for _, plugin := range all {
		if !plugin.Enabled {
			continue
		}
		working = append(working, plugin.Name)
		for _, problem := range plugin.Problems {
			err = errors.Join(err, fmt.Errorf("%s: %s", plugin.Name, problem))
		}
	}
	if err == nil && len(working) == 0 {
		return "", note("None is enabled; they belong beside the pipe binary, and [plugins.NAME] turns each on or off.")
	}
	if err == nil && len(hints) > 0 {
		return "", note(strings.Join(working, ", ") + "\n" + strings.Join(hints, "\n"))
	}
	return strings.Join(working, ", "), err
}

func (d doctor) auditLog(context.Context) (string, error) {
	summary, err := audit.Verify(filepath.Join(d.DataDir, audit.FileName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%w; find out who changed it, then move it aside to start a new chain", err)
	}
	return fmt.Sprintf("The chain holds; entries: %d", summary.Entries), nil
}
