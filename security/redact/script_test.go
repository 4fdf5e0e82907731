package redact

import "testing"

func TestScriptHidesWholeSecretsAndNoCommand(t *testing.T) {
	r := New("own;value")
	for _, script := range []string{
		"TOKEN=«x»;reboot", "TOKEN=«x»&&reboot", "echo TOKEN=«x»|reboot", "TOKEN=«x»$(reboot)", "TOKEN=\"«x»`reboot`\"", "PASSWORD=«abc» reboot now",
		"true # it's\nTOKEN=«x»;reboot", "cat <<<a\nTOKEN=«x»;reboot", "TOKEN=«x»;PASSWORD=«y»;reboot",
		"mysql -p'«a;b c»' app", "echo 'DB_PASSWORD=«a&b»' >> .env", "echo «own;value»", "PASSWORD=«a\\;b» psql",
		"cat >f <<'EOF'\nDB_PASSWORD=«a;b»\nEOF\nTOKEN=«x»;reboot",
	} {
		checkMarked(t, r.Script, script)
		// Whatever shows the record redacts it again.
		checkMarked(t, func(text string) string { return r.Text(r.Script(text)) }, script)
	}
}
