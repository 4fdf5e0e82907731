package targets

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/runner/ssh"
)

const usage = `/target add NAME ssh [USER@]HOST[:PORT] [identity_file=PATH]
/target add NAME docker CONTAINER [user=USER]
/target add NAME kubernetes CONTEXT [namespace=N] [pod=P] [container=C] [kubeconfig=PATH]
/target add NAME local
/target test NAME
/target remove NAME
/target trust FINGERPRINT

End an add with description=ANY TEXT to tell the model what the target is for.`

// Commands returns /targets and /target, which work without a model.
func (f *Fleet) Commands() []action.SlashCommand {
	return []action.SlashCommand{{
		Name: "targets", Help: "List the other servers, containers and clusters", Immediate: true,
		Run: func(_ context.Context, call action.Call) (action.Reply, error) {
			if call.Text != "" {
				return action.Reply{Text: "/targets only lists them. To manage one:", Verbatim: usage}, nil
			}
			return f.listing(), nil
		},
	}, {
		Name: "target", Usage: "add|test|remove|trust ...", Help: "Add, test or remove a target", Run: f.command,
	}}
}

func (f *Fleet) command(ctx context.Context, call action.Call) (action.Reply, error) {
	text, description, _ := strings.Cut(call.Text, " description=")
	switch words := strings.Fields(text); {
	case len(words) == 2 && words[0] == opTrust:
		return call.Do(ctx, change(opTrust, words[1], "")), nil
	case len(words) == 2 && (words[0] == "test" || words[0] == opRemove):
		return f.manage(ctx, call, words[0], Target{Name: strings.TrimPrefix(words[1], "@")})
	case len(words) >= 3 && words[0] == opAdd:
		target := Target{Name: words[1], Kind: Kind(words[2]), Description: strings.Trim(description, `" `)}
		for i, word := range words[3:] {
			if err := target.set(word, i == 0); err != nil {
				return action.Reply{}, err
			}
		}
		return f.add(ctx, call, target)
	default:
		return action.Reply{Verbatim: usage}, nil
	}
}

// set takes FIELD=VALUE or, as the first word, the target's address.
func (t *Target) set(word string, first bool) error {
	name, value, named := strings.Cut(word, "=")
	fields := t.fields()
	switch i := slices.IndexFunc(fields, func(f field) bool { return f.name == name }); {
	case named && i >= 0:
		*fields[i].value = value
	case named && name == "port":
		port, err := strconv.Atoi(value)
		if t.Port = port; err != nil {
			return errors.New("port must be a number")
		}
	case named || !first || t.Kind == Local:
		return fmt.Errorf("%q is not a field of a target; /target shows how to add one.", action.Shorten(name, maxName))
	case t.Kind == SSH:
		to, err := ssh.ParseDestination(word)
		t.Host, t.User, t.Port = to.Host, to.User, to.Port
		return err
	case t.Kind == Docker:
		t.Container = word
	default:
		t.Context = word
	}
	return nil
}
