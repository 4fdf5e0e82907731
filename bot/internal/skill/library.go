package skill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/agent"
	"github.com/pipe-chatops/pipe/bot/internal/gate/executor"
)

// Registry is the name under which the gate knows Library.Edit.
const Registry = "skills"

const (
	maxSkills = 200
	maxListed = 50
)

// Config holds a library's collaborators. All are required.
type Config struct {
	DataDir string
	// BuiltIn holds NAME/SKILL.md for each skill that comes with Pipe.
	BuiltIn     fs.FS
	IsCommand   func(name string) bool
	HoldsSecret func(text string) bool
}

// Library lays the data directory's skills over the built-in ones, so a new
// version of Pipe updates only those that nobody has edited or deleted. It
// reads the files afresh at each use, and is safe for concurrent use.
type Library struct {
	config  Config
	builtIn func() shelf
}

// shelf holds skills by name, and what is wrong with those that cannot be used.
type shelf struct {
	skills map[string]skill
	broken map[string]error
}

// New returns a library, having read nothing yet.
func New(config Config) *Library {
	return &Library{config: config, builtIn: sync.OnceValue(func() shelf { return load(config.BuiltIn) })}
}

func load(dir fs.FS) shelf {
	found := shelf{map[string]skill{}, map[string]error{}}
	files, _ := fs.Glob(dir, "*/"+fileName) // the pattern is valid
	for _, file := range files {
		content, unreadable := fs.ReadFile(dir, file)
		s, err := parse(string(content))
		if s.Name = path.Dir(file); err == nil && !s.Deleted {
			err = s.check()
		}
		if err = cmp.Or(unreadable, err); err != nil {
			found.broken[s.Name] = err
		} else {
			found.skills[s.Name] = s
		}
	}
	return found
}

func (l *Library) own() shelf { return load(os.DirFS(filepath.Join(l.config.DataDir, Registry))) }

// usable lists the admins' skills and then the built-in ones, each by name.
func (l *Library) usable() []skill {
	var all []skill
	own := l.own()
	for _, name := range slices.Sorted(maps.Keys(own.skills)) {
		if s := own.skills[name]; !s.Deleted {
			all = append(all, s)
		}
	}
	builtIn := l.builtIn().skills
	for _, name := range slices.Sorted(maps.Keys(builtIn)) {
		if !own.has(name) {
			all = append(all, builtIn[name])
		}
	}
	return all
}

func (s shelf) has(name string) bool { return s.skills[name].Name != "" || s.broken[name] != nil }

func (l *Library) find(name string) (skill, error) {
	name = normalName(name)
	for _, s := range l.usable() {
		if s.Name == name {
			return s, nil
		}
	}
	if err := l.own().broken[name]; err != nil {
		return skill{}, fmt.Errorf("The skill %s cannot be used: %w.", name, err)
	}
	return skill{}, fmt.Errorf("There is no skill named %.40q. /skills lists them.", name)
}

// Section lists the skills for the system prompt. Their text is loaded on demand.
func (l *Library) Section(context.Context, action.Actor) agent.Data {
	skills := l.usable()
	var lines []string
	for _, s := range skills[:min(len(skills), maxListed)] {
		lines = append(lines, s.Name+": "+s.Description)
	}
	if len(skills) > maxListed {
		lines = append(lines, fmt.Sprintf("[skill_manage lists %d more.]", len(skills)-maxListed))
	}
	return agent.Data{Source: "skills", Text: strings.Join(lines, "\n")}
}

// Edit is the gate's way to save, delete or restore a skill. Only deleting is minor.
func (l *Library) Edit(_ context.Context, _ action.Actor, change action.Registry) (executor.Edit, error) {
	name := change.Key
	if !validName(name) {
		return executor.Edit{}, fmt.Errorf("A skill's name must be 1 to %d letters, digits and dashes.", maxName)
	}
	file := path.Join(Registry, name, fileName)
	edit := executor.Edit{File: file, Summary: "[memory] " + change.Operation + " " + file}
	own, builtIn := l.own(), l.builtIn().has(name)
	switch change.Operation {
	case "save":
		return l.save(edit, name, change.Content)
	case "delete":
		if _, err := l.find(name); err != nil && own.broken[name] == nil {
			return edit, err
		}
		if edit.Minor, edit.Remove = true, !builtIn; builtIn {
			edit.Content = []byte(skill{Name: name, Deleted: true}.String())
		}
		return edit, nil
	case "restore":
		if !builtIn || !own.has(name) {
			return edit, errors.New("Only a built-in skill that was edited or deleted can be restored.")
		}
		edit.Remove, edit.Detail = true, "The built-in "+name+" comes back in its place."
		return edit, nil
	default:
		return edit, fmt.Errorf("skills have no operation %q", change.Operation)
	}
}

func (l *Library) save(edit executor.Edit, name, content string) (executor.Edit, error) {
	s, err := parse(content)
	s.Name, s.Deleted = name, false
	if err = cmp.Or(err, s.check()); err != nil {
		return edit, fmt.Errorf("The skill cannot be saved: %w.", err)
	}
	switch _, missing := l.find(name); {
	case missing == nil:
		edit.Warnings = []string{"It replaces the skill of the same name."}
	case len(l.usable()) >= maxSkills:
		return edit, fmt.Errorf("Pipe keeps at most %d skills. Delete one first.", maxSkills)
	case l.config.IsCommand(name):
		edit.Warnings = []string{"/" + name + " is a command already and stays one. Ask for this skill in words."}
	}
	edit.Content, edit.Detail = []byte(s.String()), name+": "+s.Description
	return edit, nil
}

func change(operation, name, content string) action.Action {
	return action.Action{Registry: &action.Registry{Name: Registry, Operation: operation, Key: normalName(name), Content: content}}
}
