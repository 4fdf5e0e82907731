package openai

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"mime/multipart"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/llm"
)

// Transcribe makes one attempt to turn a recording into text at a Whisper endpoint.
func Transcribe(ctx context.Context, endpoint llm.Endpoint, audio llm.Media) (llm.Response, error) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, err := form.CreateFormFile("file", "voice."+extension(audio.MIME))
	if err == nil {
		_, err = file.Write(audio.Data)
	}
	if err := errors.Join(err, form.WriteField("model", endpoint.Model), form.Close()); err != nil {
		return llm.Response{}, endpoint.Fail(llm.Rejected, err.Error())
	}
	answer, err := endpoint.Send(ctx, "/audio/transcriptions", header(endpoint, form.FormDataContentType()), body.Bytes())
	if err != nil {
		return llm.Response{}, err
	}
	var transcript struct{ Text *string }
	if json.Unmarshal(answer, &transcript) != nil || transcript.Text == nil {
		return llm.Response{}, endpoint.Fail(llm.Garbled, "it holds no transcript")
	}
	return llm.Response{Message: llm.Message{Role: llm.Assistant, Text: strings.TrimSpace(*transcript.Text)}}, nil
}

// extension matters because the service tells formats apart by file name.
func extension(mime string) string {
	_, subtype, _ := strings.Cut(mime, "/")
	subtype = strings.TrimPrefix(subtype, "x-")
	return cmp.Or(map[string]string{"mpeg": "mp3", "wave": "wav", "opus": "ogg"}[subtype], subtype)
}
