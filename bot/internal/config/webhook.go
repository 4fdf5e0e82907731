package config

// Webhook receives alerts from other systems.
type Webhook struct {
	Listen string `toml:"listen" as:"listen"`
	Token  Secret `toml:"token" default:"${PIPE_WEBHOOK_TOKEN}"`
}

// Enabled reports whether there is both an address and a token.
func (w Webhook) Enabled() bool { return w.Listen != "" && w.Token != "" }

func (w Webhook) finish(d *decoder) {
	d.explain("webhook.token", "The webhook listener", w.Listen != "")
}
