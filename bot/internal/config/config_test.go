package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/pipe-chatops/pipe/security/classify"
)

type vars map[string]string

func (v vars) get(name string) string {
	if name == "HOME" && v[name] == "" {
		return "/nonexistent/home"
	}
	return v[name]
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func loadText(t *testing.T, text string, env vars) (*Config, error) {
	t.Helper()
	return load(write(t, filepath.Join(t.TempDir(), fileName), text), env.get, t.TempDir())
}

func mustLoad(t *testing.T, text string, env vars) *Config {
	t.Helper()
	c, err := loadText(t, text, env)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func difference(a, b *Config) string {
	return cmp.Diff(a, b, cmpopts.IgnoreUnexported(Config{}), cmpopts.EquateEmpty(),
		cmpopts.IgnoreFields(Config{}, "File", "EnvFile", "Hints", "Plugins"))
}

func TestDefaultsNeedNoFile(t *testing.T) {
	c, err := load("", vars{"GEMINI_API_KEY": "model-key\n", "TELEGRAM_BOT_TOKEN": "1:bot"}.get, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintln(c.File == "", c.Model.Provider, c.Model.APIKey.Reveal(), c.Telegram.Enabled(), c.Slack.Enabled(),
		c.Security, c.Limits, c.Conversations.Retention(), c.Level(), c.Workshop.Dir, c.Plugin("watcher").Enabled)
	want := fmt.Sprintln(true, "gemini", "model-key", true, false,
		Security{Autonomy: true, Redact: true, Sandbox: "auto"},
		Limits{ReadTimeout: 30 * time.Second, ChangeTimeout: 15 * time.Minute, ApprovalExpiry: 30 * time.Minute, KeepWithin: 5 * time.Minute},
		7*24*time.Hour, slog.LevelInfo, "/nonexistent/home/pipe-workspace", true)
	if got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestShippedFileShowsTheDefaults(t *testing.T) {
	text, err := os.ReadFile("../../../config.toml")
	if err != nil {
		t.Fatal(err)
	}
	env := vars{"GEMINI_API_KEY": "a", "TELEGRAM_BOT_TOKEN": "b", "SLACK_BOT_TOKEN": "c", "SLACK_APP_TOKEN": "d", "PIPE_WEBHOOK_TOKEN": "e"}
	if diff := difference(mustLoad(t, "", env), mustLoad(t, string(text), env)); diff != "" {
		t.Error(diff)
	}
}

func TestSearchOrder(t *testing.T) {
	root := t.TempDir()
	t.Chdir(root)
	write(t, filepath.Join(root, fileName), `log_level = "debug"`)
	env := vars{"HOME": root + "/home"}
	expect := func(flag, want string) {
		t.Helper()
		if c, err := load(flag, env.get, root+"/etc"); err != nil || c.File != want {
			t.Fatalf("got %+v, %v; want %q", c, err, want)
		}
	}
	expect("", "")
	expect("", write(t, root+"/etc/config.toml", ""))
	expect("", write(t, root+"/home/.config/pipe/config.toml", ""))
	env["XDG_CONFIG_HOME"] = root + "/xdg"
	expect("", write(t, root+"/xdg/pipe/config.toml", ""))
	env["PIPE_CONFIG"] = write(t, root+"/named.toml", "")
	expect("", root+"/named.toml")
	expect(fileName, root+"/config.toml")
	if _, err := load("missing.toml", env.get, root+"/etc"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a named file that is missing gave %v", err)
	}
}

func TestHoweverItWasSavedOrTyped(t *testing.T) {
	const plain = "# zażółć\n[telegram]\nadmins = [12, 34]\nviewers = [56]\n[security]\nautonomy = false\nsandbox = \"off\"\n"
	wide := func(order unicode.Endianness, bom unicode.BOMPolicy) string {
		text, _ := unicode.UTF16(order, bom).NewEncoder().String(plain)
		return text
	}
	want := mustLoad(t, plain, nil)
	if !slices.Equal(want.Telegram.Admins, []string{"12", "34"}) || want.Security.Autonomy {
		t.Fatalf("misread: %+v", want)
	}
	for name, text := range map[string]string{
		"BOM":           "\ufeff" + plain,
		"CRLF":          strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":            strings.ReplaceAll(plain, "\n", "\r"),
		"UTF-16LE":      wide(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":      wide(unicode.BigEndian, unicode.UseBOM),
		"UTF-16 no BOM": wide(unicode.LittleEndian, unicode.IgnoreBOM),
		"mixed ids":     strings.Replace(plain, "[12, 34]", `[" 12", 34]`, 1),
		"ids in a text": strings.Replace(plain, "[12, 34]", `"12, 34"`, 1),
		"ids from env":  strings.Replace(plain, "[12, 34]", `"${IDS}"`, 1),
		"lone number":   strings.Replace(plain, "[56]", "56", 1),
		"lone string":   strings.Replace(plain, "[56]", `"56"`, 1),
		"quoted switch": strings.Replace(plain, "false", `"False"`, 1),
		"capitals":      strings.Replace(plain, "off", "OFF", 1),
	} {
		if diff := difference(want, mustLoad(t, text, vars{"IDS": "12,34"})); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestMistakesNameThePlaceAndTheCure(t *testing.T) {
	for text, want := range map[string]string{
		"[telegram]\n\nadmin = [1]":                  ":3: telegram.admin: unknown key; did you mean telegram.admins?",
		"\n[telegarm]\nadmins = [1]":                 ":2: telegarm: unknown key; did you mean telegram?",
		"\n[plugin.patch]\nenabled = false":          ":2: plugin: unknown key; did you mean plugins?",
		"[Security]":                                 ":1: Security: unknown key; did you mean security?",
		"[web]\ndata_dir = '/x'":                     ":2: web.data_dir: unknown key; it belongs at the top level",
		"observe = true":                             ":1: observe: unknown key; it belongs under [security]",
		"[model]\nprovider = 'gemni'":                `:2: model.provider: "gemni" is not a valid value; did you mean "gemini"?`,
		"[model]\nprovider = “gemini”":               ":2: model.provider: this line has curly quotes",
		"[model]\nprovider = gemini\n":               ":2: model.provider: put text in double quotes",
		"[model]\nname =\n\n":                        ":2: model.name: the value is missing",
		"[model]\nname = \"open\n\n":                 ":2: model.name: strings cannot contain newlines",
		"[model]\nname\u00a0= 'x'":                   "non-breaking space",
		"[model]\nprovider = 'custom'":               ":2: model.provider: \"custom\" needs model.base_url",
		"[model]\nbase_url = 'localhost:1'":          ":2: model.base_url: write a whole address",
		"[model]\nname = ['a']":                      ":2: model.name: this takes one value",
		"[model]\napi_key = '${A:-b}'":               ":2: model.api_key: write a variable as ${NAME}",
		"model = 'gemini'":                           ":1: model: this is a section",
		"```toml\n[web]":                             ":1: this line is a Markdown fence",
		"[[model]]":                                  ":1: model: this is a section",
		"[security]\ntwo_person = ['delet']":         `:2: security.two_person: "delet" is not a valid value; did you mean "delete"?`,
		"[security]\nobserve = 'maybe'":              ":2: security.observe: \"maybe\" is neither true nor false",
		"[telegram]\nadmins = ['@me']":               ":2: telegram.admins: \"@me\" is not a user id",
		"[telegram]\nadmins = [-100]":                "is not a user id",
		"[telegram]\nadmins = 1\nviewers = '1'":      ":3: telegram.viewers: 1 is also in telegram.admins",
		"[slack]\nalert_channel = '#ops'":            ":2: slack.alert_channel: \"#ops\" is not a Slack id",
		"[limits]\nread_timeout = 30":                ":2: limits.read_timeout: \"30\" is not a length of time",
		"[limits]\nread_timeout = '0s'":              "too small",
		"[conversations]\nretention_days = -1":       "too small; the least is 0",
		"[web]\nlisten = ':99999'":                   ":2: web.listen: write an address",
		"[workshop]\ndir = '/'":                      ":2: workshop.dir: Pipe writes there unasked",
		"[people]\na = 'slack:U1'\nb = 'slack:U1'":   ":3: people.b: slack:U1 already belongs to a",
		"[people]\na = 'telgram:1'":                  `did you mean "telegram"?`,
		"[plugins.patch]\nenable = false":            ":2: plugins.patch.enable: unknown key; did you mean enabled?",
		"[plugins.patch]\nratio = nan":               ":2: plugins.patch.ratio: write a finite number",
		"timezone = 'Warsaw'":                        ":1: timezone: \"Warsaw\" is not a time zone",
		"data_dir = '${NOWHERE}/pipe'":               ":1: data_dir: NOWHERE is not set",
		"\n# caf\xe9":                                ":2: this line is not UTF-8",
		"[web]\n[web]":                               ":2: Key 'web' has already been defined",
		"log_level = 'loud'\n[web]\nlisten = 'no'\n": ":3: web.listen",
	} {
		_, err := loadText(t, text, nil)
		if _, typed := errors.AsType[*Error](err); !typed || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), fileName+":") {
			t.Errorf("%q\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestSecretsAreNeverShown(t *testing.T) {
	const secret = "AIzaSyVeryVerySecretValueOfAKey"
	for _, text := range []string{"[model]\napi_key = " + secret, "[telegram]\nadmins = '" + secret + "'", "[model]\nprovider = '" + secret + "'"} {
		if _, err := loadText(t, text, nil); err == nil || strings.Contains(err.Error(), secret[:6]) {
			t.Errorf("%q gave %v", text, err)
		}
	}
	model := mustLoad(t, "", vars{"GEMINI_API_KEY": secret}).Model
	encoded, _ := json.Marshal(model)
	if shown := fmt.Sprintf("%v %#v %s", model, model, encoded); strings.Contains(shown, secret) {
		t.Error(shown)
	}
}

func TestOneProvidersKeyNeverGoesToAnother(t *testing.T) {
	c := mustLoad(t, "[model]\nprovider = 'openai'", vars{"GEMINI_API_KEY": "google"})
	if c.Model.Enabled() || c.Model.APIKey != "" || !strings.Contains(c.Hints[0], "OPENAI_API_KEY") {
		t.Errorf("%+v %q", c.Model, c.Hints)
	}
}

func TestUnsetVariableTurnsItsPartOff(t *testing.T) {
	c := mustLoad(t, "[telegram]\ntoken = '1:${REST}'\n[webhook]\nlisten = 7380\n[plugins.a]\nauth = {token = '${A_TOKEN}'}", nil)
	if c.Telegram.Enabled() || c.Webhook.Enabled() || c.Plugin("a").Enabled || c.Webhook.Listen != "127.0.0.1:7380" {
		t.Errorf("%+v", c)
	}
	hints := strings.Join(c.Hints, "\n")
	for _, want := range []string{"Telegram is off: set REST", "set PIPE_WEBHOOK_TOKEN", "The plugin a is off: set A_TOKEN", c.EnvFile} {
		if !strings.Contains(hints, want) || strings.Contains(hints, "Slack") {
			t.Errorf("want %q, and nothing about Slack, in:\n%s", want, hints)
		}
	}
}

func TestEnvFileAndPluginSettings(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/pipe.env", "\ufeff# keys\r\nexport GEMINI_API_KEY=\"from file\"\r\nTELEGRAM_BOT_TOKEN=loses\r\nX = a#b # note\r\nSPARE_TOKEN='spare'\r\nCOLOUR=blue")
	file := write(t, dir+"/config.toml", "data_dir = 'data'\n[plugins.p]\nenabled = false\nn = 3\nlist = [true, 1.5, 'x ${X}']\napi_key = 'literal'\n[[plugins.p.sites]]\nurl = 'u'")
	c, err := load(file, vars{"TELEGRAM_BOT_TOKEN": "wins", "GROQ_API_KEY": "other"}.get, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if c.Model.APIKey != "from file" || c.Telegram.Token != "wins" || c.DataDir != dir+"/data" || c.Plugin("p").Enabled {
		t.Errorf("%+v", c)
	}
	if got, want := string(c.Plugin("p").Settings), `{"api_key":"literal","list":[true,1.5,"x a#b"],"n":3,"sites":[{"url":"u"}]}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if diff := cmp.Diff([]string{"a#b", "from file", "literal", "loses", "other", "spare", "wins", "x a#b"}, c.Secrets()); diff != "" {
		t.Error(diff)
	}
	write(t, dir+"/pipe.env", "A=1\njust-a-secret\n")
	if _, err := load(file, vars{}.get, dir); err == nil || err.Error() != dir+"/pipe.env:2: write each line as NAME=value" {
		t.Errorf("got %v", err)
	}
}

func TestPeopleAreLinkedAcrossPlatforms(t *testing.T) {
	people := mustLoad(t, "[people]\nowner = ['Telegram: 7', 'slack:U1']", nil).People
	if diff := cmp.Diff([][]string{{"telegram:7", "slack:U1"}}, people.Links()); diff != "" {
		t.Error(diff)
	}
}

func TestEveryReasonThatAsksCanNeedTwoPeople(t *testing.T) {
	for _, reason := range classify.Reasons() {
		if reason != classify.ReasonRead && reason != classify.ReasonForbidden {
			mustLoad(t, fmt.Sprintf("security.two_person = %q", reason), nil)
		}
	}
}
