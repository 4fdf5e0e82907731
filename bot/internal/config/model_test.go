package config

import (
	"testing"

	"github.com/pipe-chatops/pipe/bot/internal/llm/providers"
)

func TestModelPricesAndCaps(t *testing.T) {
	model := mustLoad(t, "[model]\ndaily_dollars = 2\nprices.\"gpt-5.6-terra\" = { input = 1.5, output = 6 }", vars{}).Model
	if model.Prices["gpt-5.6-terra"] != (Price{1.5, 6}) || model.DailyDollars != 2 || model.MaxSteps != 15 {
		t.Errorf("%+v", model)
	}
}

func TestEveryPresetCanBeConfigured(t *testing.T) {
	for _, preset := range providers.Presets() {
		model := mustLoad(t, "[model]\nbase_url = 'http://localhost:1'\nprovider = '"+preset.ID+"'", vars{preset.KeyVariable: "key"}).Model
		if preset.KeyVariable != "" && model.APIKey != "key" {
			t.Errorf("%s does not take its key from %s", preset.ID, preset.KeyVariable)
		}
	}
}
