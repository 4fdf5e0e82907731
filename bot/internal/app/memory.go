package app

import (
	"context"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate/executor"
	"github.com/pipe-chatops/pipe/bot/internal/memory"
	"github.com/pipe-chatops/pipe/bot/internal/skill"
	sdkserver "github.com/pipe-chatops/pipe/sdk/server"
	"github.com/pipe-chatops/pipe/security/policy"
	"github.com/pipe-chatops/pipe/skills"
)

// wireMemory adds SERVER.md, DIRECTORY and VIBE.
func (a *App) wireMemory(context.Context) error {
	notes, settings := memory.Memory{DataDir: a.config.DataDir, Log: a.log}, a.config.Memory
	for name, registry := range notes.Registries() {
		a.registries[name] = registry.WithoutSecrets(a.secrets.HoldsSecret)
	}
	a.inspectors[string(sdkserver.QueryDirectory)] = notes.Places
	a.inspectors[memory.ScanQuery] = memory.Scanner{
		HostRoot: a.config.Host.Root, Roots: settings.ScanRoots(), Containers: a.inventory.Containers, HoldsSecret: a.secrets.HoldsSecret,
	}.Inspect
	a.addTools(notes.Tools()...)
	a.addCommands(notes.Commands()...)
	for _, section := range notes.Sections() {
		a.agent.AddSection(section)
	}
	// Without autonomy each refresh would be a card that nobody asked for.
	if settings.VibeEvery > 0 && a.config.Security.Autonomy {
		listener := memory.NewListener(memory.ListenerConfig{
			Memory: notes, Every: settings.VibeEvery, PerDay: settings.VibePerDay, Pause: settings.VibePause, Ask: a.models.Ask, Redact: a.secrets.Text,
			Session: func(person action.Conversation) action.Session { return a.sessionFor(person, policy.Model, "vibe") },
		})
		a.router.Overhear = listener.Hear
		a.services = append(a.services, listener.Run)
	}
	return nil
}

func (a *App) wireSkills(context.Context) error {
	library := skill.New(skill.Config{DataDir: a.config.DataDir, BuiltIn: skills.Files(), IsCommand: a.router.IsCommand, HoldsSecret: a.secrets.HoldsSecret})
	a.registries[skill.Registry] = executor.Registry(library.Edit).WithoutSecrets(a.secrets.HoldsSecret)
	a.addTools(library.Tool())
	a.addCommands(library.Commands()...)
	a.agent.AddSection(library.Section)
	a.skills = library
	return nil
}

// wireSkillCommands comes last, so that a skill takes no other command's name.
func (a *App) wireSkillCommands(context.Context) error {
	a.commands = append(a.commands, a.skills.SkillCommands)
	return nil
}

// sessionFor is for work on behalf of a person who is not there, with the role that they have now.
func (a *App) sessionFor(person action.Conversation, origin policy.Origin, via string) action.Session {
	return a.gate.Session(action.Actor{Conversation: person, Role: a.people.Role(person.Who()), Origin: origin, Via: via}, nil, nil)
}
