package sdk

import (
	"context"

	"github.com/pipe-chatops/pipe/sdk/wire"
)

// Level is how urgent an Alert is.
type Level string

// The levels.
const (
	Info     Level = "info"
	Warning  Level = "warning"
	Critical Level = "critical"
)

// Alert tells the admins of a problem, or that it is over. Its text is plain.
type Alert struct {
	// Key names the problem within this plugin, as in "disk:/var", and ties
	// its escalation and its resolution to it.
	Key   string
	Level Level
	// Kind is what people mute, as in "disk".
	Kind   string
	Title  string
	Detail string
	// Resolved ends the alert with the same key.
	Resolved bool
	// OneShot marks an event, which will never be resolved.
	OneShot bool
	Buttons []Button
}

// Report is a message for the admins that is not about a problem.
type Report struct {
	Title string
	// Text is Markdown.
	Text    string
	Files   []File
	Buttons []Button
}

// Alert hands an alert to the core. It needs Grants.Notify.
func (c *Call) Alert(ctx context.Context, a Alert) error {
	_, err := c.link.request(ctx, &wire.Request{Request: &wire.Request_Alert{Alert: &wire.Alert{
		Key: valid(a.Key), Level: string(a.Level), Kind: valid(a.Kind), Title: valid(a.Title), Detail: valid(a.Detail),
		Resolved: a.Resolved, OneShot: a.OneShot, Buttons: encodeButtons(a.Buttons),
	}}})
	return err
}

// Report hands a report to the core. It needs Grants.Notify.
func (c *Call) Report(ctx context.Context, r Report) error {
	_, err := c.link.request(ctx, &wire.Request{Request: &wire.Request_Report{Report: &wire.Report{
		Title: valid(r.Title), Text: valid(r.Text), Files: encodeFiles(r.Files), Buttons: encodeButtons(r.Buttons),
	}}})
	return err
}
