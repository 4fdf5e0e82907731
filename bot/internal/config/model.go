package config

import (
	"reflect"
	"strings"
)

// Model chooses the language model.
type Model struct {
	Provider string `toml:"provider" default:"gemini" oneof:"gemini openai anthropic openrouter groq deepseek mistral xai zai kimi together cerebras fireworks ollama custom none"`
	// Name is empty for the provider's usual model.
	Name string `toml:"name"`
	// APIKey defaults to the variable that KeyVariable names.
	APIKey  Secret `toml:"api_key"`
	BaseURL string `toml:"base_url" as:"url"`
	// WorkerName is a cheaper model of the same provider, for background work.
	WorkerName string `toml:"worker_name"`
	Thinking   string `toml:"thinking" oneof:"low medium high"`
	// MaxSteps limits the rounds of tool calls for one message.
	MaxSteps int `toml:"max_steps" default:"15" min:"1" max:"100"`

	// VoiceURL is a Whisper endpoint; empty leaves voice to the provider.
	VoiceURL  string `toml:"voice_url" as:"url"`
	VoiceName string `toml:"voice_name"`
	VoiceKey  Secret `toml:"voice_key"`

	// A cap of zero is no cap.
	DailyTokens  int64            `toml:"daily_tokens" min:"0"`
	DailyDollars float64          `toml:"daily_dollars" min:"0"`
	Prices       map[string]Price `toml:"prices"`
}

// Price is what a model costs, in dollars for a million tokens.
type Price struct {
	Input  float64 `toml:"input" min:"0"`
	Output float64 `toml:"output" min:"0"`
}

// KeyVariable names the variable that holds a provider's key, as in GEMINI_API_KEY.
func KeyVariable(provider string) string {
	if provider == "kimi" {
		return "MOONSHOT_API_KEY"
	}
	return strings.ToUpper(provider) + "_API_KEY"
}

// Enabled reports whether there is enough to call a model.
func (m Model) Enabled() bool { return m.Provider != "none" && (m.APIKey != "" || !m.needsKey()) }

func (m Model) needsKey() bool {
	return m.Provider != "none" && m.Provider != "ollama" && m.Provider != "custom"
}

func (m *Model) finish(d *decoder) {
	if !d.written("model.api_key") {
		// The default follows the provider, so that one's key never goes to another.
		m.APIKey = d.secret("model.api_key", "${"+KeyVariable(m.Provider)+"}")
	}
	if m.Provider == "custom" && m.BaseURL == "" {
		d.fail("model.provider", `"custom" needs model.base_url, as in "http://localhost:8000/v1"`)
	}
	d.explain("model.api_key", "The model", m.needsKey())
	d.explain("model.voice_key", "Voice transcription", m.VoiceURL != "")
}

// providerKeys returns the keys that a switch of provider could bring into use.
func (c *Config) providerKeys() []string {
	field, _ := reflect.TypeFor[Model]().FieldByName("Provider")
	var keys []string
	for provider := range strings.FieldsSeq(field.Tag.Get("oneof")) {
		keys = append(keys, c.Getenv(KeyVariable(provider)))
	}
	return keys
}
