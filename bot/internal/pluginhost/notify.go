package pluginhost

import (
	"context"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/sdk/wire"
)

// Notifier takes what plugins send to the admins unasked. Its errors go back
// to the plugin, which may try again in its next round.
type Notifier interface {
	Alert(ctx context.Context, alert Alert) error
	Report(ctx context.Context, report Report) error
}

// Alert is a problem, or its end. Its text is plain, redacted and untrusted.
type Alert struct {
	// Key names the problem within Plugin.
	Plugin, Key string
	// Level is "info", "warning" or "critical", and may be empty if Resolved.
	Level string
	// Kind is what people mute, as in "disk".
	Kind          string
	Title, Detail string
	// OneShot marks an event, which will never be resolved.
	Resolved, OneShot bool
	Buttons           []action.Button
}

// Report is a message that is not about a problem. Title is plain, and Text is Markdown.
type Report struct {
	Plugin      string
	Title, Text string
	Files       []action.File
	Buttons     []action.Button
}

const (
	maxTitle  = 200
	maxDetail = 4000
)

func (c *call) alert(ctx context.Context, a *wire.Alert) error {
	return c.host.config.Notifier.Alert(ctx, Alert{
		Plugin: c.plugin.name, Key: a.GetKey(), Level: a.GetLevel(), Kind: c.line(a.GetKind(), maxLabel),
		Title: c.line(a.GetTitle(), maxTitle), Detail: c.text(a.GetDetail(), maxDetail),
		Resolved: a.GetResolved(), OneShot: a.GetOneShot(), Buttons: c.buttons(a.GetButtons()),
	})
}

func (c *call) report(ctx context.Context, r *wire.Report) error {
	return c.host.config.Notifier.Report(ctx, Report{
		Plugin: c.plugin.name, Title: c.line(r.GetTitle(), maxTitle), Text: c.text(r.GetText(), maxText),
		Files: c.files(r.GetFiles()), Buttons: c.buttons(r.GetButtons()),
	})
}
