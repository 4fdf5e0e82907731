package targets

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/security/classify"
)

// Pin implements gate.Pinner. On a cluster it also writes the context into
// each command, so that the card shows what runs.
func (f *Fleet) Pin(ctx context.Context, a action.Action) (action.Action, error) {
	if a.Command == nil && a.ReadFile == nil && a.WriteFile == nil {
		return a, fmt.Errorf("a target takes commands and file actions, but no %s action", a.Kind())
	}
	reached, err := f.Reach(ctx, a.Target)
	if err != nil {
		return a, err
	}
	if a.Target = reached.Pinned; !reached.IsCluster() {
		return a, nil
	}
	if a.Command == nil || len(a.Safeguards.Backups) > 0 {
		return a, fmt.Errorf("%s is a cluster, which has no files; use kubectl or helm", reached.Name)
	}
	facts := f.config.Local().Facts
	pin := func(script string) string {
		// The gate refuses and records a forbidden script, which may be too deep to parse.
		if classify.Command(script, facts).Verdict >= classify.Forbidden {
			return script
		}
		pinned, refusal := reached.context().Pin(script)
		err = cmp.Or(err, refusal)
		return pinned
	}
	command := *a.Command
	command.Script = pin(command.Script)
	a.Command = &command
	for _, scripts := range []*[]string{&a.Safeguards.Before, &a.Safeguards.After, &a.Safeguards.Inverse} {
		*scripts = slices.Clone(*scripts)
		for i, script := range *scripts {
			(*scripts)[i] = pin(script)
		}
	}
	if err != nil {
		return a, fmt.Errorf("Not run on %s: %w.", reached.Name, err)
	}
	return a, nil
}
