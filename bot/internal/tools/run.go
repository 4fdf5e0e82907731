package tools

import (
	"context"
	"errors"
	"strings"
	"unicode"

	"github.com/pipe-chatops/pipe/bot/internal/action"
)

const notInPlainWord = ";|&()<>$`'\"\\*?[{"

// Run returns /run, which sends a typed command through the gate. It leaves
// /run @all to everywhere.
func Run(everywhere func(ctx context.Context, call action.Call, script string) (action.Reply, error)) action.SlashCommand {
	return action.SlashCommand{
		Name: "run", Usage: "[@target|@all] COMMAND", Help: "Run a command through the safety checks",
		Run: func(ctx context.Context, call action.Call) (action.Reply, error) {
			target, script := splitTarget(call.Text)
			if script == "" {
				return action.Reply{}, errors.New("Say what to run, as in /run df -h.")
			}
			if target == action.AllTargets {
				return everywhere(ctx, call, script)
			}
			// In a shell of its own, a lone cd would do nothing.
			if words := strings.Fields(script); target == "" && len(words) == 2 && words[0] == "cd" && !strings.ContainsAny(words[1], notInPlainWord) {
				return changeDirectory(ctx, call, directoryArgs{Path: words[1]})
			}
			return call.Do(ctx, action.One(action.Action{Target: target, Command: &action.Command{Script: script}})), nil
		},
	}
}

func splitTarget(text string) (target, script string) {
	if !strings.HasPrefix(text, "@") || strings.HasPrefix(text, "@ ") {
		return "", text
	}
	end := strings.IndexFunc(text+" ", unicode.IsSpace)
	return text[1:end], strings.TrimSpace(text[end:])
}
