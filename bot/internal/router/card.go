package router

import (
	"fmt"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/broker"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

// reader is whom a copy of a card is for.
type reader int

const (
	decidingAsker reader = iota
	// waitingAsker needs a second admin, and can only withdraw.
	waitingAsker
	otherAdmin
)

// card shows everything that an approval would do, as literal text.
func card(approval broker.Approval, reader reader) chat.Message {
	pending := approval.Outcome.Status == action.Pending
	message := chat.Message{Purpose: chat.Card, Blocks: []chat.Block{chat.Heading(oneLine(cardHeading(approval, reader)))}}
	add := func(lines ...string) { message.Blocks = appendText(message.Blocks, lines...) }
	add(approval.Plan.Title)
	add(prefixed("⚠ ", approval.Plan.Warnings)...)
	if reader == otherAdmin {
		asker := approval.Actor.Label()
		if approval.Actor.Name != "" {
			asker = approval.Actor.Name + " (" + asker + ")"
		}
		add("Asked by " + asker)
	}
	if plugin := approval.Plan.Plugin.Name; plugin != "" {
		add("Through the plugin " + plugin)
	}
	for i, step := range approval.Steps {
		number := ""
		if len(approval.Steps) > 1 {
			number = fmt.Sprintf("%d. ", i+1)
		}
		message.Blocks = append(message.Blocks, stepBlocks(number, step.Preview)...)
	}
	if !pending {
		if !toldElsewhere(approval, reader) {
			add(approval.Outcome.Message)
		}
		return message
	}
	deadline := fmt.Sprintf("Open for %.0f minutes.", approval.Expires.Sub(approval.Created).Minutes())
	if reader == waitingAsker {
		add(approval.Why, "The other admins have been asked. "+deadline)
	} else {
		add(approval.Why, deadline)
		message.Buttons = []chat.Button{{Label: "Approve", Data: approvePrefix + approval.ID, Tone: chat.Primary}}
	}
	message.Buttons = append(message.Buttons, chat.Button{Label: "Deny", Data: denyPrefix + approval.ID, Tone: chat.Danger})
	return message
}

// toldElsewhere reports whether the reader learns how an approved plan fares
// from its progress and receipt, so that the card need not repeat it.
func toldElsewhere(approval broker.Approval, reader reader) bool {
	switch outcome := approval.Outcome; {
	case reader == otherAdmin:
		return false
	case outcome.Status == action.Failed:
		return outcome.Last().Receipted && outcome.Message == outcome.Last().Failure
	default:
		return outcome.Status == action.Running || outcome.Status == action.Continuing || outcome.Status == action.Done
	}
}

func cardHeading(approval broker.Approval, reader reader) string {
	if toldElsewhere(approval, reader) {
		return "Approved by " + approval.DecidedBy
	}
	switch status := approval.Outcome.Status; status {
	case action.Pending:
		return "Approval needed"
	case action.Running, action.Continuing, action.Done, action.Failed, action.Interrupted:
		return fmt.Sprintf("Approved by %s: %s", approval.DecidedBy, status)
	case action.Denied:
		return "Denied by " + approval.DecidedBy
	case action.Cancelled:
		return "Cancelled: nothing ran"
	case action.Expired:
		return "Expired: nothing ran"
	default:
		return "Lapsed: nothing ran"
	}
}

func stepBlocks(number string, p action.Preview) []chat.Block {
	place := number + "On " + p.Target
	if p.Dir != "" {
		place += ", in " + p.Dir
	}
	blocks := appendText(nil, place)
	if p.Command != "" {
		blocks = append(blocks, chat.Code(chat.Visible(p.Command)))
	} else {
		blocks = append(blocks, chat.Code(oneLine(p.Summary)))
	}
	if p.Detail != "" {
		blocks = append(blocks, chat.Code(fileText(p.Detail)))
	}
	for _, diff := range p.Diffs {
		blocks = append(blocks, chat.Diff(fileText(diff)))
	}
	lines := append([]string{p.Reason}, prefixed("⚠ ", p.Warnings)...)
	lines = append(lines, prefixed("• ", p.Notes)...)
	return appendText(blocks, append(lines, p.Undo)...)
}

// appendText adds the lines that are not empty as one paragraph.
func appendText(blocks []chat.Block, lines ...string) []chat.Block {
	var kept []string
	for _, line := range lines {
		if line != "" {
			kept = append(kept, oneLine(line))
		}
	}
	if len(kept) == 0 {
		return blocks
	}
	return append(blocks, chat.Text(strings.Join(kept, "\n")))
}

func prefixed(prefix string, lines []string) []string {
	marked := make([]string, len(lines))
	for i, line := range lines {
		marked[i] = prefix + line
	}
	return marked
}

// oneLine keeps a name from posing as further lines of a card.
func oneLine(text string) string { return strings.ReplaceAll(chat.Visible(text), "\n", `\n`) }

// fileText is chat.Visible for a file's content, where a tab is only indentation.
func fileText(text string) string { return chat.Visible(strings.ReplaceAll(text, "\t", "    ")) }
