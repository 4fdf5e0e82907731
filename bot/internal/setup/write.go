package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/google/renameio/v2"

	"github.com/pipe-chatops/pipe/bot/internal/config"
)

const header = `# Pipe's settings. Secrets are in pipe.env, beside this file.
# docs/configuration.md lists every key, and "pipe doctor" checks them.

`

// written is the part of the config that the wizard sets.
type written struct {
	DataDir string `toml:"data_dir,omitempty"`
	Model   struct {
		Provider string `toml:"provider"`
		Name     string `toml:"name,omitempty"`
		BaseURL  string `toml:"base_url,omitempty"`
	} `toml:"model"`
	Telegram writtenChat `toml:"telegram"`
	Slack    writtenChat `toml:"slack"`
	Security struct {
		Observe bool `toml:"observe"`
	} `toml:"security"`
}

type writtenChat struct {
	Admins  []string `toml:"admins"`
	Viewers []string `toml:"viewers"`
	APIURL  string   `toml:"api_url,omitempty"`
}

func (w *Wizard) write() error {
	var file written
	file.DataDir, file.Security.Observe = w.DataDir, w.Observe
	file.Model.Provider, file.Model.Name, file.Model.BaseURL = w.Model.Provider, w.Model.Name, w.Model.BaseURL
	file.Telegram = writtenChat{append([]string{}, w.Telegram.Admins...), []string{}, w.Telegram.APIURL}
	file.Slack = writtenChat{append([]string{}, w.Slack.Admins...), []string{}, w.Slack.APIURL}
	var text strings.Builder
	text.WriteString(header)
	encoder := toml.NewEncoder(&text)
	encoder.Indent = ""
	if err := encoder.Encode(file); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(w.File), 0o700); err != nil {
		return fmt.Errorf("%w; run as root, or name another file with --config", err)
	}
	envFile, err := w.validate(text.String())
	if err != nil {
		return fmt.Errorf("nothing was written: %w", err)
	}
	variables, err := w.variables(envFile)
	if err != nil {
		return err
	}
	if err := errors.Join(save(envFile, variables), save(w.File, text.String())); err != nil {
		return err
	}
	fmt.Fprintf(w.Out, "✓ Wrote %s and %s\n", w.File, envFile)
	return nil
}

// validate reads the text as Pipe would, and returns where its secrets belong.
func (w *Wizard) validate(text string) (envFile string, err error) {
	draft := w.File + ".draft"
	defer os.Remove(draft)
	if err := os.WriteFile(draft, []byte(text), 0o600); err != nil {
		return "", err
	}
	cfg, err := config.Load(draft)
	if err != nil {
		return "", err
	}
	return cfg.EnvFile, nil
}

// variables returns the env file with the wizard's secrets set, and its other lines kept.
func (w *Wizard) variables(envFile string) (string, error) {
	old, err := os.ReadFile(envFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	text := string(old)
	for _, s := range []secret{
		{value: &w.Model.APIKey, variable: config.KeyVariable(w.Model.Provider)}, {value: &w.Telegram.Token, variable: "TELEGRAM_BOT_TOKEN"},
		{value: &w.Slack.BotToken, variable: "SLACK_BOT_TOKEN"}, {value: &w.Slack.AppToken, variable: "SLACK_APP_TOKEN"},
	} {
		if strings.ContainsAny(s.value.Reveal(), "'\" \t\r\n") {
			return "", fmt.Errorf("nothing was written: %s has a space or a quote in it; copy it again", s.variable)
		}
		if *s.value == "" {
			continue
		}
		var kept strings.Builder
		for line := range strings.Lines(text) {
			if !strings.HasPrefix(strings.TrimPrefix(line, "export "), s.variable+"=") {
				kept.WriteString(strings.TrimSuffix(line, "\n") + "\n")
			}
		}
		text = kept.String() + s.variable + "=" + s.value.Reveal() + "\n"
	}
	return text, nil
}

// save writes a private file, keeping what it replaces as NAME.old.
func save(path, text string) error {
	private := renameio.WithStaticPermissions(0o600)
	if old, err := os.ReadFile(path); err == nil && string(old) != text {
		if err := renameio.WriteFile(path+".old", old, 0o600, private); err != nil {
			return err
		}
	}
	return renameio.WriteFile(path, []byte(text), 0o600, private)
}
