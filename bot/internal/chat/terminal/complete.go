package terminal

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

const maxChoices = 50

// choice is a way to finish a line, with the row that lists it.
type choice struct{ line, row string }

// complete finishes a slash command or the path after /file, or lists the choices.
func (e *editor) complete(line string, position int, key rune) (string, int, bool) {
	if key != '\t' {
		return "", 0, false
	}
	typed := line[:position]
	choices := completions(typed, e.commands())
	if len(choices) == 0 {
		return "", 0, false
	}
	common := []rune(choices[0].line)
	var rows []string
	for _, c := range choices {
		for !strings.HasPrefix(c.line, string(common)) {
			common = common[:len(common)-1]
		}
		rows = append(rows, clean(c.row))
	}
	if len(string(common)) > len(typed) {
		return string(common) + line[position:], len(string(common)), true
	}
	if len(rows) > maxChoices {
		rows = append(rows[:maxChoices], fmt.Sprintf("and %d more", len(rows)-maxChoices))
	}
	e.print(strings.Join(rows, "\n"))
	return "", 0, false
}

func completions(typed string, menu []chat.MenuItem) []choice {
	if path, ok := strings.CutPrefix(typed, "/file "); ok {
		return pathCompletions(path)
	}
	var choices []choice
	for _, item := range slices.Concat(menu, []chat.MenuItem{
		{Name: "file", Help: "Attach a file: /file PATH [text]"}, {Name: "exit", Help: "Leave this chat"},
	}) {
		if name := "/" + clean(item.Name); strings.HasPrefix(name, strings.ToLower(typed)) {
			choices = append(choices, choice{name + " ", fmt.Sprintf("%-16s %s", name, item.Help)})
		}
	}
	return choices
}

func pathCompletions(path string) []choice {
	dir, start := filepath.Split(path)
	entries, _ := os.ReadDir(expandHome(dir) + "./") // Nothing to offer if it cannot be read.
	var choices []choice
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(name, start) || name != clean(name) || strings.ContainsAny(name, "\n\t") {
			continue
		}
		if entry.IsDir() {
			name += "/"
		}
		choices = append(choices, choice{"/file " + dir + name, name})
	}
	return choices
}
