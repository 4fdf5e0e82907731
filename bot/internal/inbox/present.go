package inbox

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

const summaryLines = 15

func (in *Inbox) present(ctx context.Context, n notice) (chat.Message, []action.Button) {
	it := n.item
	var lines []string
	var buttons []action.Button
	switch n.event {
	case resolved:
		lines = append([]string{"It lasted " + it.lasted() + "."}, it.changeLines()...)
	case investigated:
		// Not Markdown: the worker wrote this after reading text from outside.
		lines = append([]string{it.Findings}, it.proposalLines()...)
		if it.closed == 0 || it.OneShot {
			buttons = []action.Button{it.button("Fix it", "fix")}
		}
	default:
		lines = append([]string{it.Detail}, in.precedent(ctx, it)...)
		buttons = in.buttons(it)
	}
	lines = append(lines, fmt.Sprintf("Alert %d, from %s", it.id, it.Source))
	text := strings.TrimSpace(strings.Join(lines, "\n"))
	return chat.Message{Purpose: chat.Alert, Blocks: []chat.Block{chat.Heading(n.headline()), chat.Text(text)}}, buttons
}

func (n notice) headline() string {
	switch n.event {
	case resolved:
		return "✅ Resolved: " + n.item.Ending
	case investigated:
		return "🔎 Findings: " + n.item.Title
	case escalated:
		return n.item.Level.label() + ", and worse than before: " + n.item.Title
	default:
		return n.item.Level.label() + ": " + n.item.Title
	}
}

func (l Level) label() string {
	return []string{"💡 Suggestion", "⚠️ Warning", "🔴 Critical"}[l.rank()]
}

// summary stands for many notices, the worst first.
func summary(notices []notice) (chat.Message, []action.Button) {
	notices = slices.Clone(notices)
	weight := func(n notice) int {
		if n.event == resolved {
			return -1
		}
		return n.item.Level.rank()
	}
	slices.SortStableFunc(notices, func(a, b notice) int { return weight(b) - weight(a) })
	var lines []string
	for _, n := range notices[:min(len(notices), summaryLines)] {
		lines = append(lines, fmt.Sprintf("%s (%d)", action.Shorten(n.headline(), 150), n.item.id))
	}
	if more := len(notices) - summaryLines; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	heading := fmt.Sprintf("Alerts, summarised: %d", len(notices))
	return chat.Message{Purpose: chat.Alert, Blocks: []chat.Block{chat.Heading(heading), chat.Text(strings.Join(lines, "\n"))}},
		[]action.Button{{Label: "Open the inbox", Command: "news"}}
}

// buttons offers what can be done about an alert.
func (in *Inbox) buttons(it item) []action.Button {
	if it.Kind == reportKind {
		return nil
	}
	var buttons []action.Button
	if in.ModelReady() {
		buttons = append(buttons, it.button("Investigate", "investigate"), it.button("Fix it", "fix"))
	}
	remedy := map[string]action.Button{
		"disk": freeUpSpace, "inodes": freeUpSpace, "forecast": freeUpSpace, "space": freeUpSpace,
		"vulnerability": {Label: "Patch", Command: "patch"},
	}[it.Kind]
	offered := slices.ContainsFunc(it.Buttons, func(b action.Button) bool { return b.Label == remedy.Label })
	if remedy.Command != "" && !it.Outside && !offered && in.HasCommand(remedy.Command) {
		buttons = append(buttons, remedy)
	}
	return append(append(buttons, it.Buttons...), it.button("Snooze", "snooze"))
}

var freeUpSpace = action.Button{Label: "Free up space", Command: "cleanup"}

func (it item) button(label, command string) action.Button {
	return action.Button{Label: label, Command: fmt.Sprintf("%s %d", command, it.id)}
}

// precedent recalls the last time that the same problem came and went.
func (in *Inbox) precedent(ctx context.Context, it item) []string {
	earlier, err := in.find(ctx, `WHERE source = ? AND key = ? AND id < ? ORDER BY id DESC LIMIT 1`, it.Source, it.Key, it.id)
	if err != nil || len(earlier) == 0 || earlier[0].OneShot {
		return nil
	}
	last := earlier[0]
	lines := []string{fmt.Sprintf("This also happened %s ago, and lasted %s.", last.age(), last.lasted())}
	if last.Findings != "" {
		lines = append(lines, "Found then: "+action.Shorten(last.Findings, 300))
	}
	return append(lines, last.changeLines()...)
}

func (it item) changeLines() []string { return listed("Changed meanwhile: ", it.Changes) }

func (it item) proposalLines() []string { return listed("Proposed: ", it.Proposals) }

func listed(prefix string, entries []string) []string {
	var lines []string
	for _, entry := range entries[:min(len(entries), 5)] {
		lines = append(lines, prefix+action.Shorten(entry, 300))
	}
	return lines
}

// dossier is all that is known of an alert, as plain text.
func (in *Inbox) dossier(ctx context.Context, it item) string {
	lines := []string{it.line(), it.Detail}
	if it.Findings != "" {
		lines = append(lines, "Findings: "+it.Findings)
	}
	lines = slices.Concat(lines, it.proposalLines(), it.changeLines(), in.precedent(ctx, it))
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

// line is an item in a list.
func (it item) line() string {
	state := "open"
	switch {
	case it.OneShot:
		state = it.Source
	case it.closed > 0:
		state = "resolved after " + it.lasted()
	}
	return fmt.Sprintf("%d. [%s] %s (%s ago, %s)", it.id, it.Level, it.Title, it.age(), state)
}
