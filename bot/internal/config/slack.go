package config

import "strings"

// Slack connects a Slack app through Socket Mode.
type Slack struct {
	BotToken Secret `toml:"bot_token" default:"${SLACK_BOT_TOKEN}"`
	AppToken Secret `toml:"app_token" default:"${SLACK_APP_TOKEN}"`
	// Admins and Viewers are member ids. Nobody else is admitted.
	Admins  []string `toml:"admins" as:"slack-id"`
	Viewers []string `toml:"viewers" as:"slack-id"`
	// Channels, if not empty, are the only channels in which Pipe answers.
	Channels []string `toml:"channels" as:"slack-id"`
	// AlertChannel receives alerts as well as the admins' direct messages.
	AlertChannel string `toml:"alert_channel" as:"slack-id"`
	APIURL       string `toml:"api_url" as:"url"`
}

// Enabled reports whether both tokens are there.
func (s Slack) Enabled() bool { return s.BotToken != "" && s.AppToken != "" }

func (s Slack) finish(d *decoder) {
	wanted := s.BotToken != "" || s.AppToken != "" || len(s.Admins) > 0
	d.explain("slack.bot_token", "Slack", wanted)
	d.explain("slack.app_token", "Slack", wanted)
	if strings.HasPrefix(s.BotToken.Reveal(), "xapp-") && strings.HasPrefix(s.AppToken.Reveal(), "xoxb-") {
		d.fail("slack.bot_token", "the two tokens are swapped: bot_token starts with xoxb- and app_token with xapp-")
	}
	checkRoles(d, "slack", s.Enabled(), s.Admins, s.Viewers)
}
