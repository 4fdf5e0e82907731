// Package attachment turns the files that people send into a model's input.
// A file's content decides what it is, never its name. Text is left to the
// agent to redact and to frame as data.
package attachment

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/agent"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/llm"
	"github.com/pipe-chatops/pipe/security/audit"
)

// Reader reads attachments. All fields are required.
type Reader struct {
	// Dir keeps binary files. It is created when the first one arrives.
	Dir        string
	Transcribe func(ctx context.Context, audio llm.Media) (string, error)
	Audit      func(audit.Entry)
}

// Content is what a message's files come to.
type Content struct {
	// Input's Text is what the person said in their own voice messages.
	agent.Input
	// Notes tell the person what was heard, saved or refused.
	Notes []string
	// Refused counts the files that were left out.
	Refused int
}

// Read takes in a message's files.
func (r Reader) Read(ctx context.Context, actor action.Actor, files []chat.Attachment) Content {
	var content Content
	var total int64
	for i, file := range files {
		file.Name = safeName(file.Name)
		if file.Problem == "" {
			file.Problem = chat.SizeProblem(int64(len(file.Data)), i, total)
		}
		err := errors.New(file.Problem)
		if file.Problem == "" {
			total += int64(len(file.Data))
			err = r.read(ctx, actor, file, &content)
		}
		if err != nil {
			content.Refused++
			content.Notes = append(content.Notes, fmt.Sprintf("%s was not read: %s.", file.Name, strings.TrimSuffix(err.Error(), ".")))
		}
	}
	return content
}

func (r Reader) read(ctx context.Context, actor action.Actor, file chat.Attachment, content *Content) error {
	if len(file.Data) == 0 {
		return errors.New("it is empty")
	}
	if kind := imageType(file.Data); kind != "" {
		content.Images = append(content.Images, llm.Media{MIME: kind, Data: file.Data})
		return nil
	}
	if kind := audioType(file.Data, file.Spoken); kind != "" {
		return r.listen(ctx, file, kind, content)
	}
	if text, ok := decodeText(file.Data); ok {
		content.Data = append(content.Data, agent.Data{Source: "attached file " + file.Name, Text: text})
		return nil
	}
	if !actor.IsAdmin() {
		return errors.New("it is neither text, a picture nor a recording, and only an admin may save a file on the server")
	}
	path, err := r.keep(file)
	if err != nil {
		return err
	}
	r.Audit(audit.Entry{Actor: actor.Label(), Kind: "UPLOAD", What: path, Result: fmt.Sprintf("%d bytes", len(file.Data))})
	note := fmt.Sprintf("%s (%d bytes, binary) is saved as %s for 7 days.", file.Name, len(file.Data), path)
	content.Notes = append(content.Notes, note)
	content.Data = append(content.Data, agent.Data{Source: "attached file " + file.Name, Text: note})
	return nil
}

func (r Reader) listen(ctx context.Context, file chat.Attachment, kind string, content *Content) error {
	words, err := r.Transcribe(ctx, llm.Media{MIME: kind, Data: file.Data})
	switch {
	case err != nil:
		return err
	case file.Spoken:
		content.Text = strings.TrimSpace(content.Text + "\n" + words)
		content.Notes = append(content.Notes, "Heard: "+words)
	default:
		content.Data = append(content.Data, agent.Data{Source: "transcript of the recording " + file.Name, Text: words})
	}
	return nil
}

// safeName keeps a name's last element, in characters that mean nothing to a
// shell or a path.
func safeName(name string) string {
	const longest = 80
	name = strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, name[strings.LastIndexAny(name, `/\`)+1:])
	if name = strings.TrimLeft(name[max(0, len(name)-longest):], ".-"); name == "" {
		return "file"
	}
	return name
}
