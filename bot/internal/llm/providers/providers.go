// Package providers holds the configured model providers: which one is in
// use, their keys, and what they have consumed. Every model request passes
// through it, so that each is metered and none escapes the daily cap.
package providers

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/llm"
	"github.com/pipe-chatops/pipe/bot/internal/llm/gemini"
	"github.com/pipe-chatops/pipe/bot/internal/llm/openai"
	"github.com/pipe-chatops/pipe/bot/internal/store"
)

// Options configures a Set.
type Options struct {
	// Provider is a preset's id, gemini by default. The five settings after it
	// apply to that provider alone, and default to its preset.
	Provider    string
	Model       string
	APIKey      string
	BaseURL     string
	WorkerModel string
	// Thinking is low, medium, high, or empty for the model's own default.
	Thinking string

	// VoiceURL, if set, is a Whisper endpoint that transcribes every recording.
	VoiceURL, VoiceModel, VoiceKey string

	// DailyTokens and DailyDollars stop requests until local midnight; 0 is no cap.
	DailyTokens  int64
	DailyDollars float64
	// Prices are keyed by the model's name.
	Prices map[string]Price

	// DataDir holds the key file.
	DataDir string
	// DB keeps usage and the chosen provider. Without it they last as long as
	// the Set, which suits a check of the set-up.
	DB *store.DB
	// Getenv finds the presets' usual variables; nil finds none.
	Getenv func(name string) string
	// Audit records a switch or a stored key, never the key itself.
	Audit func(actor action.Actor, event string)
	Log   *slog.Logger
}

// Set is an llm.Model that sends each request to the provider in use. It is
// safe for concurrent use, and contacts nobody until it is asked to.
type Set struct {
	options Options
	// protocols has a client for each provider, by id.
	protocols map[string]protocol
	meter     *meter

	mu     sync.Mutex
	choice choice
}

type choice struct{ provider, model string }

// protocol is one of the two wire protocols.
type protocol interface {
	sender
	Check(context.Context, llm.Endpoint) error
}

type sender interface {
	Generate(context.Context, llm.Endpoint, llm.Request) (llm.Response, error)
}

// route is all that a request needs to be sent.
type route struct {
	llm.Endpoint
	sender sender
	preset Preset
}

// New returns the set. A missing key is no error here: Ready reports it.
func New(ctx context.Context, options Options) (*Set, error) {
	options.Provider = cmp.Or(options.Provider, geminiID)
	options.Log = cmp.Or(options.Log, slog.Default())
	if options.Getenv == nil {
		options.Getenv = func(string) string { return "" }
	}
	if _, ok := findPreset(options.Provider); !ok {
		return nil, unknownProvider(options.Provider)
	}
	for setting, address := range map[string]string{"model.base_url": options.BaseURL, "model.voice_url": options.VoiceURL} {
		if u, err := url.Parse(address); address != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
			return nil, fmt.Errorf("%s must be an address that starts with https:// or http://", setting)
		}
	}
	s := &Set{options: options, protocols: newProtocols(options), meter: &meter{db: options.DB, log: options.Log}}
	if err := s.meter.load(ctx); err != nil {
		return nil, fmt.Errorf("read the record of token use: %w", err)
	}
	if err := s.loadChoice(ctx); err != nil {
		return nil, fmt.Errorf("read the chosen provider: %w", err)
	}
	return s, nil
}

func newProtocols(options Options) map[string]protocol {
	thinking := map[string]string{options.Provider: options.Thinking}
	protocols := map[string]protocol{}
	for _, preset := range Presets() {
		protocols[preset.ID] = &openai.Client{Thinking: thinking[preset.ID], NeedsReasoning: preset.needsReasoning}
	}
	protocols[geminiID] = &gemini.Client{Thinking: thinking[geminiID]}
	return protocols
}

// Current returns the provider and the model in use.
func (s *Set) Current() (provider, model string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.choice.provider, s.choice.model
}

// Ready returns nil if a request would be sent, and otherwise a sentence on
// what is missing or which cap was reached. It makes no request.
func (s *Set) Ready() error {
	r, err := s.route(s.Current())
	if err != nil {
		return err
	}
	return s.withinCaps(r)
}

// Generate sends a request, with retries.
func (s *Set) Generate(ctx context.Context, request llm.Request) (llm.Response, error) {
	provider, model := s.Current()
	if request.Worker && provider == s.options.Provider {
		model = cmp.Or(s.options.WorkerModel, model)
	}
	r, err := s.route(provider, model)
	if err != nil {
		return llm.Response{}, err
	}
	return s.send(ctx, r, request)
}

// Ask puts one question to the worker model, without tools or history.
func (s *Set) Ask(ctx context.Context, system, question string) (string, error) {
	if strings.TrimSpace(question) == "" {
		return "", off("The question for the model is empty; write one.")
	}
	response, err := s.Generate(ctx, llm.Request{System: system, Messages: []llm.Message{{Role: llm.User, Text: question}}, Worker: true})
	return response.Message.Text, err
}

func (s *Set) send(ctx context.Context, r route, request llm.Request) (llm.Response, error) {
	return llm.Retry(ctx, request, func(ctx context.Context, request llm.Request) (llm.Response, error) {
		if err := s.withinCaps(r); err != nil {
			return llm.Response{}, err
		}
		started := time.Now()
		response, err := r.sender.Generate(ctx, r.Endpoint, request)
		if err == nil && response.Usage == (llm.Usage{}) {
			response.Usage = estimate(request, response)
		}
		if response.Usage != (llm.Usage{}) {
			s.meter.add(ctx, r.Source(), s.priced(r.Model, response.Usage))
		}
		if err != nil && ctx.Err() == nil {
			s.options.Log.Warn("model request failed", "model", r.Source(), "took", time.Since(started), "error", err)
		}
		return response, err
	})
}

// route resolves a provider's address, key and model, or says which is missing.
func (s *Set) route(provider, model string) (route, error) {
	r, err := s.routeWithoutKey(provider, model)
	if err != nil {
		return r, err
	}
	if r.Key, _, err = s.key(r.preset); err != nil {
		return r, off(err.Error())
	}
	if r.Key == "" && r.preset.KeyVariable != "" {
		return r, off(fmt.Sprintf("There is no API key for %s; set %s and restart Pipe, or pick another provider with /providers.", provider, r.preset.KeyVariable))
	}
	return r, nil
}

func (s *Set) routeWithoutKey(provider, model string) (route, error) {
	preset, ok := findPreset(provider)
	if !ok {
		return route{}, unknownProvider(provider)
	}
	r := route{preset: preset, Endpoint: llm.Endpoint{Provider: provider, BaseURL: preset.BaseURL, Model: cmp.Or(model, s.defaultModel(preset))}}
	if provider == s.options.Provider {
		r.BaseURL = cmp.Or(s.options.BaseURL, preset.BaseURL)
	}
	r.sender = s.protocols[provider]
	switch {
	case provider == noneID:
		return r, off("No model is in use, so only slash commands work; pick one with /providers.")
	case r.BaseURL == "":
		return r, off(`The custom provider has no address; set model.provider = "custom" and model.base_url, then restart Pipe.`)
	case r.Model == "":
		return r, off(fmt.Sprintf("No model is named for %s; choose one with /providers %s MODEL, or set model.name.", provider, provider))
	}
	return r, nil
}

func (s *Set) defaultModel(preset Preset) string {
	if preset.ID == s.options.Provider && preset.ID != noneID {
		return cmp.Or(s.options.Model, preset.Model)
	}
	return preset.Model
}

func off(sentence string) error { return &llm.Error{Kind: llm.Off, Detail: sentence} }

func unknownProvider(id string) error {
	var ids []string
	for _, preset := range Presets() {
		ids = append(ids, preset.ID)
	}
	return off(fmt.Sprintf("%.40q is not a provider; choose one of %s.", id, strings.Join(ids, ", ")))
}
