package harness

import (
	"fmt"
	"testing"

	"github.com/pipe-chatops/pipe/bot/internal/chat/slack/slacktest"
)

// Slack is a fake workspace with the same four people as Pipe's Telegram.
type Slack struct {
	*slacktest.Server
	Admin, SecondAdmin, Viewer, Stranger slacktest.User
}

// NewSlack starts a fake. Call it before New, so that it outlasts the daemon.
func NewSlack(t testing.TB) Slack {
	t.Helper()
	s := slacktest.New(t)
	return Slack{s, s.User("U0ADMIN001", "admin"), s.User("U0SECOND01", "second"), s.User("U0VIEWER01", "viewer"), s.User("U0STRANGER", "stranger")}
}

// Config returns the [slack] table for Options.Config. More keys may follow it.
func (s Slack) Config() string {
	return fmt.Sprintf("[slack]\nbot_token = %q\napp_token = %q\napi_url = %q\nadmins = [\"U0ADMIN001\", \"U0SECOND01\"]\nviewers = [\"U0VIEWER01\"]\n",
		slacktest.BotToken, slacktest.AppToken, s.URL)
}
