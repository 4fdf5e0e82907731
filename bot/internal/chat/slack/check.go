package slack

import (
	"context"
	"fmt"
)

// Check tries both tokens and returns the bot's name. It opens no socket, and
// so takes no messages from a daemon that is running.
func (a *Adapter) Check(ctx context.Context) (name string, err error) {
	me, err := a.api.AuthTestContext(ctx)
	if err != nil {
		return "", fmt.Errorf("Slack did not accept the bot token (%w); copy it again from the app's OAuth & Permissions page", err)
	}
	if _, _, err := a.api.StartSocketModeContext(ctx); err != nil {
		return "", fmt.Errorf("Slack did not accept the app token (%w); make one with connections:write, and turn Socket Mode on", err)
	}
	return "@" + me.User, nil
}
