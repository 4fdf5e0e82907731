package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate/executor"
)

const (
	serverRegistry = "server_md"
	serverFile     = "memory/SERVER.md"
	maxServer      = 20_000
	maxServerBrief = 12_000
	maxSectionName = 80
)

const surveyPrompt = `Bring SERVER.md up to date. With reads only, look at the system, services, containers, sites, open ports, scheduled jobs and backups, and run the directory tool's scan. Then save what will still be true next month with server_md, a section at a time, keeping what people have noted there. Leave out secrets and momentary figures. End with a few lines on what changed.`

func (m Memory) serverBrief(action.Actor) (string, error) {
	text, err := m.read(serverFile)
	if length(text) > maxServerBrief {
		const rest = "\n[The server_md tool reads the rest.]"
		text = action.Shorten(text, maxServerBrief-len(rest)) + rest
	}
	return text, err
}

// editServer treats a change to one section as minor. Replacing the whole file asks.
func (m Memory) editServer(_ context.Context, _ action.Actor, change action.Registry) (executor.Edit, error) {
	old, err := m.read(serverFile)
	if err != nil {
		return executor.Edit{}, err
	}
	text, summary := strings.TrimSpace(change.Content)+"\n", "replace "+serverFile
	if change.Operation != "replace" {
		summary = "edit a section of " + serverFile
		if text, err = editSection(old, change); err != nil {
			return executor.Edit{}, err
		}
	}
	// A file that someone made too long by hand can still be shortened.
	if length(text) > max(maxServer, length(old)) {
		return executor.Edit{}, fmt.Errorf("SERVER.md would have %d characters, and the limit is %d. Shorten or remove a section first.", length(text), maxServer)
	}
	return executor.Edit{File: serverFile, Content: []byte(text), Summary: notice + summary, Minor: change.Operation != "replace"}, nil
}

func editSection(text string, change action.Registry) (string, error) {
	name, content := strings.TrimSpace(strings.TrimLeft(change.Key, "# ")), strings.Trim(change.Content, "\r\n")
	if name == "" || length(name) > maxSectionName || strings.ContainsAny(name, "\r\n") {
		return "", fmt.Errorf("Name the section in one line of at most %d characters.", maxSectionName)
	}
	doc := parseDocument(text)
	switch {
	case change.Operation == "remove":
		if !doc.remove(name) {
			return "", fmt.Errorf("SERVER.md has no section %q. It has: %s.", name, cmp.Or(strings.Join(doc.names(), ", "), "none"))
		}
	case change.Operation != "update" && change.Operation != "append":
		return "", fmt.Errorf("unknown operation %q: use read, update, append, remove or replace", change.Operation)
	case strings.TrimSpace(content) == "":
		return "", errors.New("The content is empty. To drop a section, remove it.")
	default:
		section := doc.open(name)
		if change.Operation == "update" {
			section.body = ""
		}
		section.body = strings.TrimRight(section.body, "\r\n") + "\n" + nest(content, name)
	}
	return doc.String(), nil
}

type serverArgs struct {
	Operation string `json:"operation" jsonschema:"read; update, append or remove one section; or replace the whole file, which asks"`
	Section   string `json:"section,omitempty" jsonschema:"its heading, such as Services"`
	Content   string `json:"content,omitempty" jsonschema:"Markdown"`
}

func (m Memory) serverTool() action.Tool {
	return action.NewTool(action.ToolSpec{
		Name: "server_md", Group: toolGroup,
		Description: "Read or edit SERVER.md, the notes shown in every later conversation. Keep lasting facts and decisions there, never secrets or momentary figures.",
	}, func(ctx context.Context, call action.Call, args serverArgs) (action.Reply, error) {
		if args.Operation == "read" {
			text, err := m.read(serverFile)
			return action.Reply{Text: cmp.Or(text, "SERVER.md is empty.")}, err
		}
		return call.Do(ctx, change(serverRegistry, args.Operation, args.Section, args.Content)), nil
	})
}

func (m Memory) serverCommand(_ context.Context, call action.Call) (action.Reply, error) {
	switch word, hint, _ := strings.Cut(call.Text, " "); {
	case word == "":
	case !strings.EqualFold(word, "update"):
		return action.Reply{}, errors.New("Use /server to see the notes, or /server update to have them refreshed.")
	case !call.Session.Actor().IsAdmin():
		return action.Reply{}, errors.New("Only an admin can change Pipe's memory.")
	default:
		return action.Reply{Prompt: strings.TrimSpace(surveyPrompt + "\n" + hint)}, nil
	}
	text, err := m.read(serverFile)
	if strings.TrimSpace(text) == "" {
		return action.Reply{Text: "SERVER.md is empty. `/server update` has Pipe look around and write it."}, err
	}
	// Verbatim, since rendering would hide comments and the addresses of links.
	return action.Reply{Text: fmt.Sprintf("**SERVER.md**, %d of %d characters", length(text), maxServer), Verbatim: text}, nil
}
