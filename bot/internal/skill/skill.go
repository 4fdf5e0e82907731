// Package skill keeps procedures in the SKILL.md format: those built in, and
// those that an admin has saved or installed from a repository.
//
// A skill is only text. It grants nothing, and what a model does on its advice
// passes through the gate like anything else.
package skill

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const (
	fileName       = "SKILL.md"
	maxName        = 32
	maxDescription = 300
	maxBody        = 20_000
	maxHeader      = 16 << 10
)

// skill is one SKILL.md. Other fields of a header, such as hooks and allowed
// tools, mean nothing here and are not kept.
type skill struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description,omitempty"`
	// Source is the repository that the skill was installed from.
	Source string `yaml:"source,omitempty"`
	// Deleted marks the file that hides a built-in skill.
	Deleted bool   `yaml:"deleted,omitempty"`
	Body    string `yaml:"-"`
}

func parse(text string) (skill, error) {
	var s skill
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")
	rest, opened := strings.CutPrefix(text, "---\n")
	header, body, closed := strings.Cut(rest+"\n", "\n---\n")
	if !opened || !closed || len(header) > maxHeader {
		return s, errors.New("it does not start with a short header between two lines of ---")
	}
	if yaml.Unmarshal([]byte(header), &s) != nil {
		return s, errors.New("its header is not valid YAML")
	}
	s.Description, s.Body = oneLine(s.Description), strings.TrimSpace(body)
	return s, nil
}

func (s skill) String() string {
	header, _ := yaml.Marshal(s) // strings and a flag always encode
	return strings.TrimSpace("---\n"+string(header)+"---\n\n"+s.Body) + "\n"
}

func (s skill) check() error {
	switch description, body := utf8.RuneCountInString(s.Description), utf8.RuneCountInString(s.Body); {
	case !validName(s.Name):
		return fmt.Errorf("its name must be 1 to %d letters, digits and dashes", maxName)
	case description == 0 || description > maxDescription:
		return fmt.Errorf("its description must have 1 to %d characters, not %d", maxDescription, description)
	case body == 0 || body > maxBody:
		return fmt.Errorf("its text must have 1 to %d characters, not %d", maxBody, body)
	default:
		return nil
	}
}

// normalName accepts a name as a person or Telegram's menu would spell it.
func normalName(name string) string {
	return strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(strings.TrimPrefix(oneLine(name), "/")))
}

func validName(name string) bool {
	return name != "" && len(name) <= maxName && name[0] != '-' && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
