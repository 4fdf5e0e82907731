package config

// Telegram connects a Telegram bot.
type Telegram struct {
	Token Secret `toml:"token" default:"${TELEGRAM_BOT_TOKEN}"`
	// Admins and Viewers are user ids in decimal. Nobody else is admitted.
	Admins  []string `toml:"admins" as:"telegram-id"`
	Viewers []string `toml:"viewers" as:"telegram-id"`
	APIURL  string   `toml:"api_url" as:"url"`
}

// Enabled reports whether there is a token to connect with.
func (t Telegram) Enabled() bool { return t.Token != "" }

func (t Telegram) finish(d *decoder) {
	d.explain("telegram.token", "Telegram", true)
	checkRoles(d, "telegram", t.Enabled(), t.Admins, t.Viewers)
}
