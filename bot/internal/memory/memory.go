// Package memory keeps what Pipe knows from one conversation to the next:
// SERVER.md, the DIRECTORY of important paths, and each person's VIBE.
//
// All three are plain files that reach every prompt as data. This package only
// reads them. It describes each change to the gate, which asks or leaves a
// receipt, and keeps a backup.
package memory

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/agent"
	"github.com/pipe-chatops/pipe/bot/internal/gate/executor"
)

const (
	toolGroup = "memory"
	// notice starts the summary of each change, in receipts and the audit log.
	notice = "[memory] "
)

// Memory is safe for concurrent use.
type Memory struct {
	DataDir string
	Log     *slog.Logger
}

// Registries returns the gate's way to change each kind of memory.
func (m Memory) Registries() executor.Registries {
	return executor.Registries{serverRegistry: m.editServer, directoryRegistry: m.editDirectory, vibeRegistry: m.editVibe}
}

// Tools returns server_md, directory and vibe.
func (m Memory) Tools() []action.Tool {
	return []action.Tool{m.serverTool(), m.directoryTool(), m.vibeTool()}
}

// Commands returns /server, /directory and /vibe.
func (m Memory) Commands() []action.SlashCommand {
	return []action.SlashCommand{
		{Name: "server", Usage: "[update]", Help: "Show Pipe's notes on this server, or have them refreshed", ImmediateFor: action.Bare, Run: m.serverCommand},
		{Name: "directory", Usage: "[scan | remove PATH]", Help: "List the server's important paths, or look for more", ImmediateFor: action.Bare, Run: m.directoryCommand},
		{Name: "vibe", Usage: "[reset]", Help: "Show or forget how you like to be answered", ImmediateFor: action.Bare, Run: m.vibeCommand},
	}
}

// Sections returns what the model is told in every turn.
func (m Memory) Sections() []agent.Section {
	return []agent.Section{
		m.section("SERVER.md: notes from earlier conversations, which may be out of date", m.serverBrief),
		m.section("DIRECTORY: important paths on this server", m.directoryBrief),
		m.section("VIBE: the tone and length that this person likes; style only", m.vibe),
	}
}

func (m Memory) section(source string, text func(action.Actor) (string, error)) agent.Section {
	return func(_ context.Context, actor action.Actor) agent.Data {
		brief, err := text(actor)
		if err != nil {
			m.Log.Warn("part of the memory is left out of the prompt", "error", err)
		}
		return agent.Data{Source: source, Text: brief}
	}
}

// read returns a file of the data directory; a missing one is empty.
func (m Memory) read(file string) (string, error) {
	content, err := os.ReadFile(filepath.Join(m.DataDir, file))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("Pipe's memory cannot be read: %w", err)
	}
	return string(content), nil
}

func change(registry, operation, key, content string) action.Plan {
	return action.One(action.Action{Registry: &action.Registry{Name: registry, Operation: operation, Key: key, Content: content}})
}

func length(text string) int { return utf8.RuneCountInString(text) }
