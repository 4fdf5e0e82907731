package providers

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/llm"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
	"github.com/pipe-chatops/pipe/bot/internal/store/storetest"
	"github.com/pipe-chatops/pipe/security/policy"
)

type sessionOf struct {
	action.Session
	role policy.Role
}

func (s sessionOf) Actor() action.Actor { return action.Actor{Role: s.role} }

func optionsFor(model *llmtest.Server) Options {
	return Options{Provider: string(model.Protocol), Model: llmtest.Model, APIKey: llmtest.Key, BaseURL: model.URL, Log: slog.New(slog.DiscardHandler)}
}

func open(t *testing.T, options Options) *Set {
	t.Helper()
	set, err := New(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// typed returns what a slash command shows, be it a reply or an error.
func typed(t *testing.T, set *Set, role policy.Role, line string) string {
	name, text, _ := strings.Cut(line, " ")
	commands := set.Commands()
	command := commands[slices.IndexFunc(commands, func(c action.SlashCommand) bool { return "/"+c.Name == name })]
	reply, err := command.Run(t.Context(), action.Call{Session: sessionOf{role: role}, Text: text})
	if err != nil {
		return err.Error()
	}
	return reply.Text
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from:\n%s", part, got)
		}
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	wantText(t, err.Error(), parts...)
}

func TestFinalFailuresAreOneSentence(t *testing.T) {
	llmtest.Each(t, func(t *testing.T, model *llmtest.Server) {
		set := open(t, optionsFor(model))
		for failure, want := range map[llmtest.Failure]string{
			llmtest.BadKey: "set a valid one", llmtest.QuotaSpent: "is spent", llmtest.RetiredModel: "choose another",
			llmtest.TooLong: "/new", llmtest.Filtered: "rephrase",
		} {
			model.Script(llmtest.Fail(failure))
			_, err := set.Ask(t.Context(), "", "hi")
			if wantError(t, err, want); strings.Contains(err.Error(), llmtest.Key) || strings.Contains(err.Error(), "\n") {
				t.Errorf("%s: %q", failure, err)
			}
		}
	})
}

func TestPassingFailuresAreRetried(t *testing.T) {
	llmtest.Each(t, func(t *testing.T, model *llmtest.Server) {
		set := open(t, optionsFor(model))
		for _, step := range []llmtest.Step{
			llmtest.RateLimit(time.Second), llmtest.Fail(llmtest.Overloaded), llmtest.Fail(llmtest.Dropped), llmtest.Fail(llmtest.BrokenOff), llmtest.Fail(llmtest.Empty),
		} {
			model.Script(step, llmtest.Say("whole"))
			if answer, err := set.Ask(t.Context(), "Be brief.", "hi"); answer != "whole" {
				t.Errorf("%+v: %q, %v", step, answer, err)
			}
		}
		model.Script(llmtest.RateLimit(time.Hour))
		_, err := set.Ask(t.Context(), "", "hi")
		wantError(t, err, "try again in 1h")
	})
}

func TestSwitching(t *testing.T) {
	model := llmtest.New(t, llmtest.OpenAI)
	options := optionsFor(model)
	var audited []string
	options.DB, options.Audit = storetest.Open(t), func(_ action.Actor, event string) { audited = append(audited, event) }
	options.Getenv = func(name string) string { return map[string]string{"GROQ_API_KEY": "groq-secret"}[name] }
	set := open(t, options)

	listing := typed(t, set, policy.Viewer, "/providers")
	if wantText(t, listing, "**In use:** openai with `fake-model`", "- groq with", "`GEMINI_API_KEY`"); strings.Contains(listing, "groq-secret") {
		t.Error("the listing shows a key")
	}
	wantText(t, typed(t, set, policy.Viewer, "/providers groq"), "Only an admin")
	for line, want := range map[string]string{
		"grok": "choose one of", "mistral": "MISTRAL_API_KEY", "ollama": "No model is named", "custom m": "model.base_url",
		"openai sk-abc": "looks like an API key", "openai ../x": "not a model's name", "openai a b": "Use /providers",
	} {
		wantText(t, typed(t, set, policy.Admin, "/providers "+line), want)
	}
	wantText(t, typed(t, set, policy.Admin, "/providers OpenAI other"), "Now using openai")
	if !slices.Equal(audited, []string{"switched the model to openai other"}) {
		t.Errorf("audited %q", audited)
	}

	model.Script(llmtest.Say("ok"))
	set = open(t, options)
	if _, err := set.Ask(t.Context(), "", "hi"); err != nil || model.Last().Model != "other" {
		t.Errorf("after a restart: %s, %v", model.Last().Model, err)
	}
	typed(t, set, policy.Admin, "/providers none")
	wantError(t, set.Ready(), "only slash commands")
	options.Model = "edited"
	if _, name := open(t, options).Current(); name != "edited" {
		t.Errorf("an edited configuration must win, but %s is in use", name)
	}
}

func TestOneProvidersKeyIsNotSentToAnother(t *testing.T) {
	set := open(t, Options{Provider: "openai", APIKey: "google's", Getenv: func(name string) string {
		return map[string]string{"GEMINI_API_KEY": "google's"}[name]
	}})
	wantError(t, set.Ready(), "OPENAI_API_KEY")
}

func TestSavingAKey(t *testing.T) {
	llmtest.Each(t, func(t *testing.T, model *llmtest.Server) {
		options, admin := optionsFor(model), action.Actor{Role: policy.Admin}
		options.APIKey, options.DataDir = "", t.TempDir()
		set, path := open(t, options), filepath.Join(options.DataDir, keyFileName)
		wantError(t, set.SaveKey(t.Context(), action.Actor{}, options.Provider, "", llmtest.Key), "Only an admin")
		wantError(t, set.SaveKey(t.Context(), admin, options.Provider, "", "two words"), "not an API key")
		wantError(t, set.SaveKey(t.Context(), admin, options.Provider, "", "wrong"), "did not accept")
		wantError(t, set.Check(t.Context()), "There is no API key")

		if err := set.SaveKey(t.Context(), admin, options.Provider, "", llmtest.Key+"\n"); err != nil {
			t.Fatal(err)
		}
		if err := open(t, options).Check(t.Context()); err != nil || !slices.Contains(set.Secrets(), llmtest.Key) {
			t.Errorf("the stored key is not in use: %v", err)
		}
		options.Model = "retired-1"
		wantError(t, open(t, options).Check(t.Context()), "retired")
		if err := os.Chmod(path, 0o644); err != nil {
			t.Fatal(err)
		}
		wantError(t, set.Ready(), "chmod 600")
	})
}

func TestTheDailyCapOutlastsARestart(t *testing.T) {
	llmtest.Each(t, func(t *testing.T, model *llmtest.Server) {
		options := optionsFor(model)
		options.DB, options.DailyTokens, options.Prices = storetest.Open(t), 200, map[string]Price{llmtest.Model: {Input: 1000, Output: 5000}}
		model.Script(llmtest.Say("one"), llmtest.Say("two"))
		for range 2 {
			if _, err := open(t, options).Ask(t.Context(), "", "hi"); err != nil {
				t.Fatal(err)
			}
		}
		set := open(t, options)
		_, err := set.Ask(t.Context(), "", "hi")
		wantError(t, err, "daily cap of 200 tokens")
		wantText(t, typed(t, set, policy.Viewer, "/cost"), "240 tokens in 2 requests, about $0.40", "200 in, 40 out", "120% used", "off until midnight")

		options.DailyTokens, options.DailyDollars = 0, 0.25
		wantError(t, open(t, options).Ready(), "daily cap of $0.25")
		options.DailyDollars, options.Prices = 5, nil
		wantError(t, open(t, options).Ready(), "without a price")
	})
}

func TestTheCapEndsAtMidnight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		set := open(t, Options{APIKey: "key", DailyTokens: 1000})
		set.meter.add(t.Context(), "m", llm.Usage{Input: 1_234_567})
		wantError(t, set.Ready(), "1,000 tokens")
		time.Sleep(24 * time.Hour)
		if err := set.Ready(); err != nil {
			t.Error(err)
		}
		wantText(t, typed(t, set, policy.Viewer, "/cost"), "**Today:** no requests", "Yesterday: 1,234,567 tokens in 1 request\n")
	})
}

func TestVoice(t *testing.T) {
	voice := llm.Media{MIME: "application/ogg", Data: []byte("OggS")}
	llmtest.Each(t, func(t *testing.T, model *llmtest.Server) {
		set := open(t, optionsFor(model))
		model.Script(llmtest.Say("restart nginx"), llmtest.Say(noSpeech))
		if text, err := set.Transcribe(t.Context(), voice); text != "restart nginx" || !strings.HasSuffix(model.Last().Messages[0].Media[0], "ogg") {
			t.Errorf("%q, %v", text, err)
		}
		_, err := set.Transcribe(t.Context(), voice)
		wantError(t, err, "No speech")
	})
	whisper := llmtest.New(t, llmtest.OpenAI)
	options := optionsFor(whisper)
	options.Provider = customID
	_, err := open(t, options).Transcribe(t.Context(), voice)
	wantError(t, err, "model.voice_url")

	options.VoiceURL, options.VoiceKey, options.VoiceModel = whisper.URL, llmtest.Key, "small"
	whisper.Script(llmtest.Say("hello"))
	if text, err := open(t, options).Transcribe(t.Context(), voice); text != "hello" || whisper.Last().Model != "small" {
		t.Errorf("%q, %v", text, err)
	}
}
