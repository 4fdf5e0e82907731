package providers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/llm"
)

const (
	keyFileName  = "llm_keys.json"
	maxKeyLength = 1024
	checkTimeout = 30 * time.Second
)

// key finds a provider's key, and says where. The configuration comes first,
// then the environment, then the key file.
func (s *Set) key(preset Preset) (key, origin string, err error) {
	if preset.ID == s.options.Provider && s.options.APIKey != "" && !s.configuredKeyIsAnothers(preset) {
		return strings.TrimSpace(s.options.APIKey), "the configuration", nil
	}
	if key := s.fromEnvironment(preset); key != "" {
		return key, preset.KeyVariable, nil
	}
	stored, err := s.storedKeys()
	if key := stored[preset.ID]; key != "" {
		return key, "the key file", nil
	}
	return "", "", err
}

func (s *Set) fromEnvironment(preset Preset) string {
	if preset.KeyVariable == "" {
		return ""
	}
	return strings.TrimSpace(s.options.Getenv(preset.KeyVariable))
}

// configuredKeyIsAnothers spots a configuration whose provider was changed
// while api_key still names the old one's variable. That key must not be sent
// to a different company.
func (s *Set) configuredKeyIsAnothers(preset Preset) bool {
	holdsIt := func(p Preset) bool { return s.fromEnvironment(p) == s.options.APIKey }
	return s.options.BaseURL == "" && !holdsIt(preset) && slices.ContainsFunc(Presets(), holdsIt)
}

// storedKeys reads the file each time, since another process may add to it.
func (s *Set) storedKeys() (map[string]string, error) {
	keys := map[string]string{}
	if s.options.DataDir == "" {
		return keys, nil
	}
	path := filepath.Join(s.options.DataDir, keyFileName)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return keys, nil
	}
	if err != nil {
		return nil, fmt.Errorf("Pipe cannot read its key file (%w); check its owner.", err)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
		return nil, fmt.Errorf("The key file is open to other users; run chmod 600 %s.", path)
	}
	if json.Unmarshal(content, &keys) != nil || keys == nil {
		return nil, fmt.Errorf("The key file %s is not a JSON object of provider and key; mend or delete it.", path)
	}
	return keys, nil
}

// Secrets returns every key that the set can find, for the redactor.
func (s *Set) Secrets() []string {
	stored, _ := s.storedKeys() // Ready reports a file that cannot be used
	secrets := []string{s.options.APIKey, s.options.VoiceKey}
	for _, preset := range Presets() {
		secrets = append(secrets, s.fromEnvironment(preset), stored[preset.ID])
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return secret == "" })
}

// Check asks the provider in use whether it accepts the key and serves the model.
func (s *Set) Check(ctx context.Context) error {
	r, err := s.route(s.Current())
	if err != nil {
		return err
	}
	return s.check(ctx, r)
}

// SaveKey tries a key on a model, by default the provider's own, and stores it
// if it is accepted. The key goes only to the address in the preset or the
// configuration: a caller cannot name another.
func (s *Set) SaveKey(ctx context.Context, actor action.Actor, provider, model, key string) error {
	key = strings.TrimSpace(key)
	switch {
	case !actor.IsAdmin():
		return errors.New("Only an admin can add a key.")
	case s.options.DataDir == "":
		return errors.New("There is no data directory to keep the key in; set data_dir.")
	case key == "" || len(key) > maxKeyLength || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return errors.New("That is not an API key; paste the key alone, without spaces or line breaks.")
	}
	r, err := s.routeWithoutKey(provider, model)
	if err != nil {
		return err
	}
	if other, origin, _ := s.key(r.preset); other != "" && other != key && origin != "the key file" {
		return fmt.Errorf("The key for %s comes from %s, which overrides a stored one; change it there.", provider, origin)
	}
	r.Key = key
	// A provider counts requests only against a key that it knows.
	if err := s.check(ctx, r); err != nil && llm.KindOf(err) != llm.RateLimited && llm.KindOf(err) != llm.Quota {
		return err
	}
	if err := s.storeKey(provider, key); err != nil {
		return err
	}
	s.audit(actor, "stored an API key for "+provider)
	return nil
}

func (s *Set) storeKey(provider, key string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	keys, err := s.storedKeys()
	if err != nil {
		return err
	}
	keys[provider] = key
	content, err := json.MarshalIndent(keys, "", "  ")
	if err == nil {
		err = renameio.WriteFile(filepath.Join(s.options.DataDir, keyFileName), append(content, '\n'), 0o600)
	}
	if err != nil {
		return fmt.Errorf("store the key: %w", err)
	}
	return nil
}

func (s *Set) check(ctx context.Context, r route) error {
	limited, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	err := s.protocols[r.Provider].Check(limited, r.Endpoint)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return r.Fail(llm.TimedOut, "")
	}
	return err
}
