package config

// Webhook receives alerts from other systems.
type Webhook struct {
	Listen string `toml:"listen" as:"listen"`
	Token  Secret `toml:"token" default:"${PIPE_WEBHOOK_TOKEN}"`
	// InvestigationsPerDay is as for Inbox, and counts alerts from webhooks.
	InvestigationsPerDay int `toml:"investigations_per_day" default:"10" min:"0" max:"1000"`
}

// Enabled reports whether there is both an address and a token.
func (w Webhook) Enabled() bool { return w.Listen != "" && w.Token != "" }

func (w Webhook) finish(d *decoder) {
	d.explain("webhook.token", "The webhook listener", w.Listen != "")
}
