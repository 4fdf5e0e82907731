package app

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/config"
	"github.com/pipe-chatops/pipe/bot/internal/pages"
	"github.com/pipe-chatops/pipe/bot/internal/pluginhost"
)

func (a *App) wireStatus(context.Context) error {
	a.addCommands(action.SlashCommand{
		Name: "status", Help: "Show how the server and Pipe are doing", Immediate: true,
		Run: func(ctx context.Context, call action.Call) (action.Reply, error) {
			own := pluginhost.Section{Reply: action.Reply{Text: a.ownStatus(call.Session)}}
			return pages.Join(append(a.plugins.Sections(ctx, call.Session, pluginhost.PageStatus), own)), nil
		},
	})
	return nil
}

func (a *App) ownStatus(session action.Session) string {
	lines := []string{
		fmt.Sprintf("**Pipe %s**, up %s", a.version, time.Since(a.started).Round(time.Second)),
		"Changes: " + a.describeMode(session),
		"Model: " + a.describeModel(),
		"Sandbox: " + a.sandbox.Status().Summary,
	}
	for _, adapter := range a.adapters {
		state := "connected"
		if err := adapter.Health(); err != nil {
			state = "⚠ " + err.Error()
		}
		if delayed := a.outbox.Backlog(adapter.Platform(), time.Minute); delayed > 0 {
			state += fmt.Sprintf("; delayed messages: %d", delayed)
		}
		lines = append(lines, fmt.Sprintf("Chat (%s): %s", adapter.Platform(), state))
	}
	if where := a.web.Status(); where != "" {
		lines = append(lines, "Web page: "+where)
	}
	return strings.Join(lines, "\n- ")
}

func (a *App) describeMode(session action.Session) string {
	switch {
	case a.config.Security.Observe:
		return "none, in observe mode"
	case !session.Actor().IsAdmin():
		return "none for you, a viewer"
	case session.Yolo():
		return "**YOLO**, they run without asking"
	case a.config.Security.Autonomy:
		return "routine ones run by themselves, the rest ask"
	default:
		return "every one asks"
	}
}

func (a *App) describeModel() string {
	if err := a.models.Ready(); err != nil {
		return err.Error()
	}
	provider, model := a.models.Current()
	return fmt.Sprintf("`%s` from %s", model, provider)
}

// SetupHint says in a line how to add what a new installation lacks, or is empty.
func (a *App) SetupHint() string {
	var steps []string
	if a.models.Ready() != nil && a.config.Model.Provider != "none" {
		steps = append(steps, fmt.Sprintf("set `%s` to ask in your own words", config.KeyVariable(a.config.Model.Provider)))
	}
	if !a.config.Telegram.Enabled() && !a.config.Slack.Enabled() {
		steps = append(steps, "set `TELEGRAM_BOT_TOKEN` and `telegram.admins` to chat from your phone")
	}
	if len(steps) == 0 {
		return ""
	}
	return "Next: " + strings.Join(steps, "; ") + "."
}
