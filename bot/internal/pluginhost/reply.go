package pluginhost

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/sdk/wire"
)

// How much of a reply is passed on. Lengths are in characters.
const (
	maxText     = 48_000
	maxLabel    = 40
	maxCommand  = 1000
	maxButtons  = 12
	maxFiles    = 10
	maxURLs     = 50
	maxFindings = 100
)

// reply turns the end of a call into what the rest of Pipe understands.
func (c *call) reply(r *wire.Reply, failure error) (action.Reply, error) {
	if failure == nil && r.GetError() != "" {
		failure = errors.New(c.text(r.GetError(), maxDetail))
	}
	reply := action.Reply{
		Text: c.text(r.GetText(), maxText), Verbatim: c.text(r.GetVerbatim(), maxText),
		Files: c.files(r.GetFiles()), Buttons: c.buttons(r.GetButtons()),
	}
	// The card is out, so the call waits for it whatever the plugin went on to do.
	if c.pending != nil {
		reply.Outcome = c.pending
		if len(r.GetState()) <= wire.MaxState {
			reply.State = r.GetState()
		} else {
			c.host.config.Log.Warn("a plugin's continuation is too large and was dropped", "plugin", c.plugin.name)
		}
		return reply, nil
	}
	if failure != nil {
		return action.Reply{}, failure
	}
	if id := r.GetOutcome(); id != 0 {
		i := slices.IndexFunc(c.outcomes, func(kept keptOutcome) bool { return kept.request == id })
		if i < 0 {
			return action.Reply{}, fmt.Errorf("the %s plugin reported an outcome that is not among the last %d of its call", c.plugin.name, maxKept)
		}
		reply.Outcome = &c.outcomes[i].outcome
	}
	if c.plugin.manifest.GetGrants().GetSearch() {
		for _, url := range first(r.GetUrls(), maxURLs) {
			c.session.AllowURL(url)
		}
	}
	return reply, nil
}

// text redacts before it cuts, since half a secret may not look like one.
func (c *call) text(text string, limit int) string {
	if text == "" {
		return ""
	}
	return action.Clip(c.host.config.Redact(text), limit)
}

func (c *call) line(text string, limit int) string {
	return oneLine(c.text(text, maxText), limit)
}

// oneLine leaves nothing that could move a terminal's cursor or fake another line.
func oneLine(text string, limit int) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	return action.Shorten(strings.Join(words, " "), limit)
}

func (c *call) files(encoded []*wire.File) []action.File {
	var files []action.File
	for _, f := range first(encoded, maxFiles) {
		files = append(files, action.File{Name: path.Base(c.line(f.GetName(), maxTitle)), MIME: oneLine(f.GetMime(), maxTitle), Data: f.GetData()})
	}
	return files
}

// buttons drops a stranger's buttons for commands that are not its own: a
// press counts as typing, and the label need not say what it does.
func (c *call) buttons(encoded []*wire.Button) []action.Button {
	var buttons []action.Button
	for _, b := range first(encoded, maxButtons) {
		command := strings.TrimPrefix(b.GetCommand(), "/")
		name, _, _ := strings.Cut(command, " ")
		own := slices.ContainsFunc(c.plugin.manifest.GetCommands(), func(c *wire.Command) bool { return c.GetName() == name })
		label := c.line(b.GetLabel(), maxLabel)
		if label == "" || name == "" || len(command) > maxCommand || !c.plugin.bundled && (!own || c.host.config.Taken().command(name)) {
			c.host.config.Log.Warn("a plugin's button was dropped", "plugin", c.plugin.name, "command", oneLine(name, maxLabel))
			continue
		}
		buttons = append(buttons, action.Button{Label: label, Command: command})
	}
	return buttons
}

func first[T any](all []T, limit int) []T { return all[:min(len(all), limit)] }
