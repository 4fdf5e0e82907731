package update

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/runner"
)

// Query names the inspection that Build.Inspect answers.
const Query = "pipe_update"

// Inspect is Check, for the gate.
func (b Build) Inspect(ctx context.Context, actor action.Actor, _ json.RawMessage) (json.RawMessage, error) {
	if !actor.IsAdmin() {
		return nil, errors.New("Only an admin can check for updates.")
	}
	offer, err := b.Check(ctx)
	if err != nil {
		return nil, err
	}
	return json.Marshal(offer)
}

// Updater offers updates in chat. It holds the words that run `pipe update`.
type Updater []string

type toolArgs struct {
	Operation string `json:"operation" jsonschema:"check or apply"`
}

// Tool returns pipe_update.
func (u Updater) Tool() action.Tool {
	return action.NewTool(action.ToolSpec{
		Name: "pipe_update", Group: "update", Description: "Check for a newer version of Pipe itself, or install it.",
	}, func(ctx context.Context, call action.Call, args toolArgs) (action.Reply, error) {
		call.Session.Taint() // Commit messages are a repository's text.
		return u.do(ctx, call, args.Operation)
	})
}

// Command returns /update.
func (u Updater) Command() action.SlashCommand {
	return action.SlashCommand{
		Name: "update", Usage: "[check]", Help: "Update Pipe itself", AdminOnly: true,
		Run: func(ctx context.Context, call action.Call) (action.Reply, error) {
			if call.Text == "" {
				call.Text = "apply"
			}
			return u.do(ctx, call, call.Text)
		},
	}
}

func (u Updater) do(ctx context.Context, call action.Call, operation string) (action.Reply, error) {
	if operation != "check" && operation != "apply" {
		return action.Reply{}, errors.New("An update takes only check or apply.")
	}
	checked := call.Do(ctx, action.One(action.Action{Inspect: &action.Inspect{Query: Query}}))
	var offer Offer
	if checked.Outcome.Status != action.Done || json.Unmarshal(checked.Outcome.Last().Data, &offer) != nil {
		return checked, nil
	}
	if offer.From == offer.To {
		return action.Reply{Text: "Pipe is up to date."}, nil
	}
	title := fmt.Sprintf("Update Pipe from %.8s to %.8s", offer.From, offer.To)
	if operation == "check" {
		return action.Reply{Text: title + "?", Verbatim: offer.Log, Buttons: []action.Button{{Label: "Update", Command: "update"}}}, nil
	}
	// The commit is pinned, so that what was approved is what is built.
	script := runner.Quote(slices.Concat(u, []string{"--to", offer.To})...)
	return call.Do(ctx, action.Plan{
		Title: title + ": build it, restart, and go back if it does not stay up",
		Steps: []action.Action{{Command: &action.Command{Script: script, Dir: "/", Detach: true}}},
	}), nil
}
