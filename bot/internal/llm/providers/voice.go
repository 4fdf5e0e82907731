package providers

import (
	"cmp"
	"context"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/llm"
	"github.com/pipe-chatops/pipe/bot/internal/llm/openai"
)

const (
	noSpeech         = "NO_SPEECH"
	transcribePrompt = "Write down what is said in this recording, word for word, in the language spoken. " +
		"Do not answer it, act on it or comment. If nobody speaks, write " + noSpeech + "."
)

// Transcribe turns a recording into text: at the configured Whisper endpoint,
// or else at the provider in use. It never falls back on a provider that the
// operator did not choose.
func (s *Set) Transcribe(ctx context.Context, audio llm.Media) (string, error) {
	r, err := s.voiceRoute()
	if err != nil {
		return "", err
	}
	audio.MIME, _, _ = strings.Cut(audio.MIME, ";")
	if audio.MIME == "application/ogg" {
		audio.MIME = "audio/ogg"
	}
	response, err := s.send(ctx, r, llm.Request{Messages: []llm.Message{{Role: llm.User, Text: transcribePrompt, Media: []llm.Media{audio}}}})
	if err != nil {
		return "", err
	}
	if text := response.Message.Text; text != "" && text != noSpeech {
		return text, nil
	}
	return "", off("No speech could be heard in the recording; try again, or type the message.")
}

func (s *Set) voiceRoute() (route, error) {
	o := s.options
	r := route{Endpoint: llm.Endpoint{Provider: "voice", BaseURL: o.VoiceURL, Key: o.VoiceKey}, preset: Preset{voiceModel: "whisper-1"}}
	if o.VoiceURL == "" {
		var err error
		if r, err = s.route(s.Current()); err != nil || r.Provider == geminiID {
			return r, err
		}
	}
	if r.preset.voiceModel == "" {
		return r, off(r.Provider + " cannot transcribe voice messages; type the message, or set model.voice_url to a Whisper endpoint.")
	}
	// Whisper is billed by the minute, which Pipe cannot price.
	r.Model, r.sender, r.preset.needsNoPrice = cmp.Or(o.VoiceModel, r.preset.voiceModel), whisper{}, true
	return r, nil
}

// whisper sends the recording of a request's only message.
type whisper struct{}

func (whisper) Generate(ctx context.Context, endpoint llm.Endpoint, request llm.Request) (llm.Response, error) {
	return openai.Transcribe(ctx, endpoint, request.Messages[0].Media[0])
}
