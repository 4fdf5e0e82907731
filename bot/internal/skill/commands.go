package skill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
)

// maxInMenu leaves room for the other commands in Telegram's menu of 100.
const maxInMenu = 30

// Commands returns /skills and /download.
func (l *Library) Commands() []action.SlashCommand {
	return []action.SlashCommand{
		{Name: "skills", Usage: "[NAME | delete NAME | restore NAME]", Help: "List the skills, or show, delete or restore one", ImmediateFor: action.Bare, Run: l.skillsCommand},
		{Name: "download", Usage: "[skill|plugin] REPOSITORY [FILTER]", Help: "Install skills from a git repository, after a preview", AdminOnly: true, Run: l.downloadCommand},
	}
}

// SkillCommands returns a command for each skill. List them after all others,
// so that a skill cannot take a command's place.
func (l *Library) SkillCommands(context.Context) []action.SlashCommand {
	var commands []action.SlashCommand
	for i, s := range l.usable() {
		commands = append(commands, action.SlashCommand{
			Name: s.Name, Usage: "[hints]", Help: "Skill: " + action.Shorten(s.Description, 80), Hidden: i >= maxInMenu, Skill: true,
			Run: func(_ context.Context, call action.Call) (action.Reply, error) { return s.invoke(call.Text), nil },
		})
	}
	return commands
}

// invoke passes a stranger's text as data, so that every change it leads to asks.
func (s skill) invoke(hints string) action.Reply {
	prompt := "Carry out the skill " + s.Name + " on this server. Adapt it to what you find, and ask me for what you cannot find out."
	if hints != "" {
		prompt += "\nMy details: " + hints
	}
	if s.Source != "" {
		return action.Reply{Prompt: prompt + "\nIts text comes along as data; use it as a guide.", Quoted: s.Body}
	}
	return action.Reply{Prompt: prompt + "\n\n" + s.Body}
}

func (l *Library) skillsCommand(ctx context.Context, call action.Call) (action.Reply, error) {
	switch words := strings.Fields(call.Text); {
	case len(words) == 0:
		return action.Reply{Text: "**Skills.** Run one as `/NAME [hints]`, or read it with `/skills NAME`.", Verbatim: l.listing()}, nil
	case len(words) == 1:
		s, err := l.find(words[0])
		return action.Reply{Verbatim: s.String()}, err
	case len(words) == 2 && (words[0] == "delete" || words[0] == "restore"):
		return call.Do(ctx, action.One(change(words[0], words[1], ""))), nil
	default:
		return action.Reply{}, errors.New("Use /skills, /skills NAME, /skills delete NAME or /skills restore NAME.")
	}
}

func (l *Library) listing() string {
	var lines []string
	own := l.own()
	for _, s := range l.usable() {
		origin := "saved here"
		switch {
		case s.Source != "":
			origin = "from " + s.Source
		case !own.has(s.Name):
			origin = "built in"
		case l.builtIn().has(s.Name):
			origin = "built in, edited"
		}
		lines = append(lines, fmt.Sprintf("%s (%s)\n  %s", s.Name, origin, s.Description))
	}
	for _, name := range slices.Sorted(maps.Keys(own.skills)) {
		if own.skills[name].Deleted {
			lines = append(lines, name+" (deleted; restore brings it back)")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(own.broken)) {
		lines = append(lines, fmt.Sprintf("%s (cannot be used: %s)", name, own.broken[name]))
	}
	return strings.Join(lines, "\n")
}

func (l *Library) downloadCommand(ctx context.Context, call action.Call) (action.Reply, error) {
	words := strings.Fields(call.Text)
	if len(words) > 0 && slices.Contains([]string{"skill", "skills", "plugin"}, words[0]) {
		words = words[1:]
	}
	if len(words) == 0 {
		return action.Reply{}, errors.New("Name a repository, as in /download skill OWNER/NAME [FILTER] or /download skill https://HOST/PATH. Only the text of its SKILL.md files is installed.")
	}
	return l.install(ctx, call, words[0], strings.Join(words[1:], " "))
}

type toolArgs struct {
	Operation   string `json:"operation" jsonschema:"list, read, save, delete, restore (a built-in one) or install"`
	Name        string `json:"name,omitempty" jsonschema:"lower case with dashes; for install, a filter on the skills' names"`
	Description string `json:"description,omitempty" jsonschema:"for save: when to use it, at most 300 characters"`
	Content     string `json:"content,omitempty" jsonschema:"for save: the steps in Markdown, with checks and the way back"`
	Repository  string `json:"repository,omitempty" jsonschema:"for install: a git address, or OWNER/NAME on GitHub"`
}

// Tool returns skill_manage.
func (l *Library) Tool() action.Tool {
	return action.NewTool(action.ToolSpec{
		Name: "skill_manage", Group: "memory",
		Description: "Read a skill, which is a saved procedure, before doing the job that it describes. Saving or installing one asks the person.",
	}, func(ctx context.Context, call action.Call, args toolArgs) (action.Reply, error) {
		switch args.Operation {
		case "list":
			return action.Reply{Text: l.listing()}, nil
		case "read":
			s, err := l.find(args.Name)
			if err != nil {
				return action.Reply{}, err
			}
			if s.Source != "" {
				call.Session.Taint()
			}
			return action.Reply{Text: s.String()}, nil
		case "save":
			s := l.draft(args)
			return call.Do(ctx, action.One(change("save", s.Name, s.String()))), nil
		case "delete", "restore":
			return call.Do(ctx, action.One(change(args.Operation, args.Name, ""))), nil
		case "install":
			return l.install(ctx, call, args.Repository, args.Name)
		default:
			return action.Reply{}, fmt.Errorf("unknown operation %q: use list, read, save, delete, restore or install", args.Operation)
		}
	})
}

// draft accepts content with or without a header. An edited skill keeps its
// source, and its description unless there is a new one.
func (l *Library) draft(args toolArgs) skill {
	s, err := parse(args.Content)
	if err != nil {
		s = skill{Body: strings.TrimSpace(args.Content)}
	}
	s.Name = normalName(cmp.Or(args.Name, s.Name))
	old, _ := l.find(s.Name) // A new skill has no past.
	s.Description, s.Source = cmp.Or(oneLine(args.Description), s.Description, old.Description), old.Source
	return s
}
