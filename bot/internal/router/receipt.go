package router

import (
	"context"
	"fmt"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
	"github.com/pipe-chatops/pipe/security/policy"
)

// receiptText bounds each part of a receipt, so that it stays one message.
const receiptText = 1000

// Receipt implements gate.Announcer.
func (r *Router) Receipt(ctx context.Context, receipt gate.Receipt) {
	message := chat.Message{Purpose: chat.Receipt, Blocks: receiptBlocks(receipt)}
	if receipt.Result.Undoable {
		message.Buttons = r.Buttons(ctx, []action.Button{{Label: "Undo", Command: "undo " + receipt.Result.Entry}})
	}
	for _, to := range r.witnesses(receipt.Actor) {
		r.Sender.Post(to, message)
	}
	r.followReceipt(ctx, receipt)
}

// witnesses lists where an actor's changes are reported. An outside agent has
// no chat, so the admins hear of them.
func (r *Router) witnesses(actor action.Actor) []chat.Address {
	if actor.Origin == policy.Outside {
		return r.AdminAddresses()
	}
	return []chat.Address{addressOf(actor.Conversation)}
}

func receiptBlocks(receipt gate.Receipt) []chat.Block {
	result := receipt.Result
	heading := "✓ Done on " + receipt.Preview.Target
	if result.Failure != "" {
		heading = "✗ Failed on " + receipt.Preview.Target
	}
	if receipt.Mark != "" {
		heading += " [" + string(receipt.Mark) + "]"
	}
	blocks := []chat.Block{chat.Heading(oneLine(heading)), chat.Code(action.Clip(chat.Visible(result.Summary), receiptText))}
	// An approved change has shown its diff on the card.
	if diffs := strings.Join(receipt.Preview.Diffs, "\n"); diffs != "" && receipt.Mark != "" {
		blocks = append(blocks, chat.Diff(action.Clip(fileText(diffs), receiptText)))
	}
	// A typed command's reply carries the whole output.
	if output := lastLines(result.Output, 5); output != "" && (receipt.Actor.Origin != policy.Typed || receipt.Late) {
		blocks = append(blocks, chat.Code(output))
	}
	lines := append([]string{result.Failure}, prefixed("• ", result.Notes)...)
	if result.Entry != "" {
		lines = append(lines, "Journal entry "+result.Entry)
	}
	for _, line := range lines {
		if line != "" {
			blocks = append(blocks, chat.Text(action.Clip(line, receiptText)))
		}
	}
	return joinTexts(blocks)
}

// outcomeBlocks answers a typed command with what its card and receipts have not said.
func outcomeBlocks(outcome action.Outcome) []chat.Block {
	var blocks []chat.Block
	for _, result := range outcome.Results {
		output := strings.TrimRight(result.Output, "\n")
		if result.Target != "" && !result.Receipted {
			blocks = append(blocks, chat.Heading(oneLine("On "+result.Target)))
		}
		if output != "" {
			blocks = append(blocks, chat.Code(output))
		}
		if result.Receipted {
			continue
		}
		switch {
		case result.ExitCode != 0:
			blocks = append(blocks, chat.Text(fmt.Sprintf("Exit code %d.", result.ExitCode)))
		case output == "" && result.Failure == "":
			blocks = append(blocks, chat.Text("No output."))
		}
		blocks = appendText(blocks, result.Notes...)
	}
	switch last := outcome.Last(); outcome.Status {
	case action.Refused:
		blocks = append(blocks, chat.Text("Refused. "+outcome.Message))
	case action.Previewed:
		blocks = append(blocks, chat.Text("Dry run; nothing was changed."), chat.Code(fileText(outcome.Message)))
	case action.Failed, action.Continuing, action.Interrupted, action.Stale, action.Proposed:
		if !last.Receipted || outcome.Message != last.Failure {
			blocks = append(blocks, chat.Text(outcome.Message))
		}
	}
	return blocks
}

// joinTexts merges neighbouring paragraphs of plain text.
func joinTexts(blocks []chat.Block) []chat.Block {
	var joined []chat.Block
	for _, block := range blocks {
		if last := len(joined) - 1; last >= 0 && block.Format == chat.FormatText && joined[last].Format == chat.FormatText {
			joined[last].Text += "\n" + block.Text
			continue
		}
		joined = append(joined, block)
	}
	return joined
}
