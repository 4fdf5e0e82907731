// Package journal shows people the fuse's journal, lets them undo and keep
// changes, and sees through the changes that outlast a message or a process.
package journal

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
	"github.com/pipe-chatops/pipe/bot/internal/gate/executor"
	"github.com/pipe-chatops/pipe/fuse"
	"github.com/pipe-chatops/pipe/security/audit"
	"github.com/pipe-chatops/pipe/security/policy"
)

// Config holds the journal's collaborators. All are required.
type Config struct {
	Fuse     *fuse.Fuse
	Machines executor.Machines
	// Notify tells whoever made a change what has become of it.
	Notify func(ctx context.Context, actor action.Actor, reply action.Reply)
	// Note tells a conversation's model something at its next turn.
	Note   func(ctx context.Context, conversation action.Conversation, text string)
	Redact func(text string) string
	Audit  func(audit.Entry)
	Log    *slog.Logger
}

// Journal is safe for concurrent use.
type Journal struct {
	config Config
	// left is what the last process did not finish.
	left []fuse.Entry
	// armed wakes the watch over lock-out guards.
	armed chan struct{}
}

// New takes over what the last process left. Call it before any change runs.
func New(config Config) *Journal {
	left, err := config.Fuse.Recover()
	if err != nil {
		// Not fatal: on a full disk Pipe is needed most.
		config.Log.Error("cannot recover the journal", "error", err)
	}
	return &Journal{config: config, left: left, armed: make(chan struct{}, 1)}
}

// Applied is told of each change that went through the fuse.
func (j *Journal) Applied(ctx context.Context, job gate.Job, report fuse.Report) {
	if !report.RevertsAt.IsZero() {
		select {
		case j.armed <- struct{}{}:
		default:
		}
	}
	if job.Action.Undo == nil {
		return
	}
	undone, err := j.config.Fuse.Entry(job.Action.Undo.Entry)
	if err != nil || undone.Status != fuse.Undone {
		return
	}
	note := fmt.Sprintf("Change %s was undone by %s, so it is no longer in effect: %s", undone.ID, job.Actor.Label(), brief(undone))
	// A model that asked for the undo has its result.
	if job.Actor.Origin == policy.Typed {
		j.config.Note(ctx, job.Actor.Conversation, note)
	}
	if author := actorOf(undone); author.Conversation != job.Actor.Conversation && author.Origin != policy.Outside {
		j.config.Note(ctx, author.Conversation, note)
	}
}

// actorOf returns who made a change. Where that is unknown, the admins hear of it.
func actorOf(entry fuse.Entry) action.Actor {
	var actor action.Actor
	if json.Unmarshal(entry.Caller, &actor) != nil {
		return action.Actor{Origin: policy.Outside}
	}
	return actor
}

// brief names a change in one line.
func brief(entry fuse.Entry) string {
	summary := action.Shorten(strings.Join(strings.Fields(entry.Summary), " "), 160)
	if entry.Target != "" {
		return "@" + entry.Target + " " + summary
	}
	return summary
}
