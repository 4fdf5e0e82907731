package providers

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
)

const maxModelName = 128

// Status describes one provider. It never holds a key.
type Status struct {
	Preset
	InUse bool
	// KeyFrom says where the key was found, and is empty if there is none.
	KeyFrom string
}

// List describes every provider, with the model that it uses or would use.
func (s *Set) List() []Status {
	provider, model := s.Current()
	var all []Status
	for _, preset := range Presets() {
		status := Status{Preset: preset, InUse: preset.ID == provider}
		status.Model = s.defaultModel(preset)
		if status.InUse {
			status.Model = model
		}
		_, status.KeyFrom, _ = s.key(preset) // Ready reports a key file that cannot be used
		all = append(all, status)
	}
	return all
}

// Switch changes the provider for everyone, from their next request on. An
// empty model is the provider's default. The choice outlasts a restart, but
// not a change of provider, model or address in the configuration.
func (s *Set) Switch(ctx context.Context, actor action.Actor, provider, model string) error {
	if !actor.IsAdmin() {
		return errors.New("Only an admin can switch the provider.")
	}
	if err := checkModelName(model); err != nil {
		return err
	}
	next := choice{provider: noneID}
	if provider != noneID {
		r, err := s.route(provider, model)
		if err != nil {
			return err
		}
		next = choice{provider, r.Model}
	}
	if err := s.saveChoice(ctx, next); err != nil {
		return fmt.Errorf("The provider was not switched, because the choice could not be saved: %w", err)
	}
	s.audit(actor, strings.TrimSpace("switched the model to "+next.provider+" "+next.model))
	return nil
}

// checkModelName keeps the name fit for a URL's path and for the audit log,
// where a key typed in its place would otherwise end up.
func checkModelName(name string) error {
	for _, prefix := range []string{"sk-", "AIza", "gsk_", "xai-", "csk-", "fw_"} {
		if strings.HasPrefix(name, prefix) {
			return errors.New("That looks like an API key, and Pipe takes none from a chat; revoke it, and put a new one in the server's environment.")
		}
	}
	unfit := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("._-:/@", r)
	}
	if len(name) > maxModelName || strings.ContainsFunc(name, unfit) || strings.Contains(name, "..") {
		return errors.New("That is not a model's name; use letters, digits and . _ - : / @ as in gemini-flash-latest.")
	}
	return nil
}

func (s *Set) configured() string {
	return s.options.Provider + " " + s.options.Model + " " + s.options.BaseURL
}

func (s *Set) loadChoice(ctx context.Context) error {
	preset, _ := findPreset(s.options.Provider)
	s.choice = choice{preset.ID, s.defaultModel(preset)}
	if s.options.DB == nil {
		return nil
	}
	var saved choice
	var configured string
	err := s.options.DB.Row(ctx, `SELECT provider, model, configured FROM model_choice`).Scan(&saved.provider, &saved.model, &configured)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil
	case err != nil:
		return err
	case configured == s.configured():
		s.choice = saved
		return nil
	}
	_, err = s.options.DB.Exec(ctx, `DELETE FROM model_choice`)
	return err
}

func (s *Set) saveChoice(ctx context.Context, next choice) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.options.DB != nil {
		const query = `REPLACE INTO model_choice (id, provider, model, configured) VALUES (1, ?, ?, ?)`
		if _, err := s.options.DB.Exec(ctx, query, next.provider, next.model, s.configured()); err != nil {
			return err
		}
	}
	s.choice = next
	return nil
}

func (s *Set) audit(actor action.Actor, event string) {
	if s.options.Audit != nil {
		s.options.Audit(actor, event)
	}
}
