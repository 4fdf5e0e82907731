package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate/executor"
	"github.com/pipe-chatops/pipe/security/policy"
)

const (
	vibeRegistry = "vibe"
	maxVibe      = 500
)

// vibeFile takes the name from the actor, so nobody can reach another's note.
func vibeFile(actor action.Actor) string {
	return "memory/vibe/" + url.QueryEscape(actor.Conversation.Platform+"-"+actor.Conversation.Person) + ".md"
}

func (m Memory) vibe(actor action.Actor) (string, error) {
	text, err := m.read(vibeFile(actor))
	return action.Shorten(strings.TrimSpace(text), maxVibe), err
}

func (m Memory) editVibe(_ context.Context, actor action.Actor, change action.Registry) (executor.Edit, error) {
	edit := executor.Edit{File: vibeFile(actor), Minor: true, Incidental: actor.Origin != policy.Typed}
	switch text := strings.TrimSpace(change.Content); {
	case change.Operation == "reset":
		edit.Remove, edit.Summary = true, notice+"forget "+edit.File
	case change.Operation != "update":
		return edit, fmt.Errorf("unknown operation %q: use read, update or reset", change.Operation)
	case text == "" || length(text) > maxVibe:
		return edit, fmt.Errorf("A style note has 1 to %d characters, and this one has %d.", maxVibe, length(text))
	default:
		edit.Content, edit.Summary = []byte(text+"\n"), notice+"update "+edit.File
	}
	return edit, nil
}

const noVibe = "Pipe has no note on how you like to be answered."

func (m Memory) resetVibe(ctx context.Context, call action.Call) (action.Reply, error) {
	if note, err := m.vibe(call.Session.Actor()); note == "" {
		return action.Reply{Text: noVibe}, err
	}
	return call.Do(ctx, change(vibeRegistry, "reset", "", "")), nil
}

type vibeArgs struct {
	Operation string `json:"operation" jsonschema:"read, update or reset"`
	Content   string `json:"content,omitempty" jsonschema:"the whole note, at most 500 characters"`
}

func (m Memory) vibeTool() action.Tool {
	return action.NewTool(action.ToolSpec{
		Name: "vibe", Group: toolGroup,
		Description: "Keep the note on how this person likes to be answered: language, tone, length, detail. Style only; use it when they state a preference.",
	}, func(ctx context.Context, call action.Call, args vibeArgs) (action.Reply, error) {
		switch args.Operation {
		case "read":
			note, err := m.vibe(call.Session.Actor())
			return action.Reply{Text: cmp.Or(note, "There is no note.")}, err
		case "reset":
			return m.resetVibe(ctx, call)
		default:
			return call.Do(ctx, change(vibeRegistry, args.Operation, "", args.Content)), nil
		}
	})
}

func (m Memory) vibeCommand(ctx context.Context, call action.Call) (action.Reply, error) {
	if strings.EqualFold(call.Text, "reset") {
		return m.resetVibe(ctx, call)
	}
	if call.Text != "" {
		return action.Reply{}, errors.New("Use /vibe to see the note, or /vibe reset to drop it. To change it, tell Pipe how you would like to be answered.")
	}
	note, err := m.vibe(call.Session.Actor())
	if note == "" {
		return action.Reply{Text: noVibe}, err
	}
	return action.Reply{Text: "How Pipe thinks you like to be answered. `/vibe reset` drops the note.", Verbatim: note}, nil
}
