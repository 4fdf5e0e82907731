package providers

import "slices"

// The providers that have a meaning beyond their preset.
const (
	geminiID = "gemini"
	customID = "custom"
	noneID   = "none"
)

// Preset is what Pipe knows about a provider.
type Preset struct {
	ID, BaseURL string
	// KeyVariable is the environment variable that usually holds the key. It
	// is empty for a provider that needs none.
	KeyVariable string
	// Model is used when none is named; where it is empty, one must be.
	Model string

	// voiceModel is set for a provider that has a Whisper endpoint.
	voiceModel string
	// needsReasoning is explained at openai.Client.
	needsReasoning bool
	// needsNoPrice: the provider reports each request's cost, or has none.
	needsNoPrice bool
}

// Presets returns every provider, the default first.
func Presets() []Preset {
	return []Preset{
		{ID: geminiID, BaseURL: "https://generativelanguage.googleapis.com", KeyVariable: "GEMINI_API_KEY", Model: "gemini-flash-latest"},
		{ID: "openai", BaseURL: "https://api.openai.com/v1", KeyVariable: "OPENAI_API_KEY", Model: "gpt-5.6-terra", voiceModel: "whisper-1"},
		{ID: "anthropic", BaseURL: "https://api.anthropic.com/v1", KeyVariable: "ANTHROPIC_API_KEY", Model: "claude-sonnet-5-6"},
		{ID: "openrouter", BaseURL: "https://openrouter.ai/api/v1", KeyVariable: "OPENROUTER_API_KEY", Model: "openrouter/auto", needsNoPrice: true},
		{ID: "groq", BaseURL: "https://api.groq.com/openai/v1", KeyVariable: "GROQ_API_KEY", Model: "openai/gpt-oss-120b", voiceModel: "whisper-large-v3-turbo"},
		{ID: "deepseek", BaseURL: "https://api.deepseek.com/v1", KeyVariable: "DEEPSEEK_API_KEY", Model: "deepseek-flash", needsReasoning: true},
		{ID: "mistral", BaseURL: "https://api.mistral.ai/v1", KeyVariable: "MISTRAL_API_KEY", Model: "mistral-medium-latest"},
		{ID: "xai", BaseURL: "https://api.x.ai/v1", KeyVariable: "XAI_API_KEY"},
		{ID: "zai", BaseURL: "https://api.z.ai/api/paas/v4", KeyVariable: "ZAI_API_KEY"},
		{ID: "kimi", BaseURL: "https://api.moonshot.ai/v1", KeyVariable: "MOONSHOT_API_KEY", needsReasoning: true},
		{ID: "together", BaseURL: "https://api.together.xyz/v1", KeyVariable: "TOGETHER_API_KEY", Model: "openai/gpt-oss-120b"},
		{ID: "cerebras", BaseURL: "https://api.cerebras.ai/v1", KeyVariable: "CEREBRAS_API_KEY", Model: "gpt-oss-120b"},
		{ID: "fireworks", BaseURL: "https://api.fireworks.ai/inference/v1", KeyVariable: "FIREWORKS_API_KEY", Model: "accounts/fireworks/models/gpt-oss-120b"},
		{ID: "ollama", BaseURL: "http://127.0.0.1:11434/v1", needsNoPrice: true},
		{ID: customID},
		{ID: noneID},
	}
}

func findPreset(id string) (Preset, bool) {
	presets := Presets()
	if i := slices.IndexFunc(presets, func(p Preset) bool { return p.ID == id }); i >= 0 {
		return presets[i], true
	}
	return Preset{}, false
}
