package targets

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate/executor"
	"github.com/pipe-chatops/pipe/security/classify"
	"github.com/pipe-chatops/pipe/security/policy"
)

// Registry is the registry's name, and that of its directory.
const Registry = "targets"

const (
	maxTargets     = 100
	extension      = ".toml"
	knownHostsFile = "known_hosts"
)

// The registry's operations. The key of the last is a host key's fingerprint.
const (
	opAdd    = "add"
	opRemove = "remove"
	opTrust  = "trust"
)

func fileOf(name string) string { return filepath.Join(Registry, name+extension) }

// names lists the registry's files, whether or not they can be used.
func (f *Fleet) names() ([]string, error) {
	return executor.Entries(filepath.Join(f.config.DataDir, Registry), extension, CheckName)
}

// List returns the targets in the order of their names. An error names the
// files that were left out, and comes with the rest.
func (f *Fleet) List() ([]Target, error) {
	names, err := f.names()
	var targets []Target
	for _, name := range names {
		target, broken := f.load(name)
		if err = errors.Join(err, broken); broken == nil {
			targets = append(targets, target)
		}
	}
	return targets, err
}

var errNoTarget = errors.New("there is no target")

func noTarget(name string) error {
	return fmt.Errorf("%w named %q; /targets lists them", errNoTarget, action.Shorten(name, 2*maxName))
}

// load reads a target anew each time, so that a person may edit its file.
func (f *Fleet) load(name string) (Target, error) {
	if CheckName(name) != nil {
		return Target{}, noTarget(name)
	}
	file := filepath.Join(f.config.DataDir, fileOf(name))
	target := Target{Name: name}
	decoded, err := toml.DecodeFile(file, &target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Target{}, noTarget(name)
	case err == nil && len(decoded.Undecoded()) > 0:
		err = fmt.Errorf("there is no field named %s", decoded.Undecoded()[0])
	case err == nil:
		err = target.check()
	}
	if err != nil {
		return Target{}, fmt.Errorf("%s cannot be used: %w. Mend the file, or add the target again", file, err)
	}
	return target, nil
}

func change(operation, key, content string) action.Plan {
	return action.One(action.Action{Registry: &action.Registry{Name: Registry, Operation: operation, Key: key, Content: content}})
}

// Edit implements executor.Registry. It contacts no target.
func (f *Fleet) Edit(_ context.Context, actor action.Actor, change action.Registry) (executor.Edit, error) {
	switch change.Operation {
	case opAdd:
		return f.adding(change.Key, change.Content)
	case opRemove:
		if _, err := f.load(change.Key); errors.Is(err, errNoTarget) {
			return executor.Edit{}, err
		}
		return executor.Edit{
			File: fileOf(change.Key), Remove: true, Summary: "remove the target " + change.Key,
			Warnings: []string{"Nothing changes on the machine itself, but its changes cannot be undone while the target is gone."},
		}, nil
	case opTrust:
		return f.trusting(actor, change.Key)
	default:
		return executor.Edit{}, fmt.Errorf("the targets have no operation %q; use add or remove", change.Operation)
	}
}

// adding takes a Target in JSON.
func (f *Fleet) adding(name, content string) (executor.Edit, error) {
	var target Target
	decoder := json.NewDecoder(strings.NewReader(content))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&target); err != nil {
		return executor.Edit{}, fmt.Errorf("that does not describe a target: %w", err)
	}
	target.Name = name
	if err := target.check(); err != nil {
		return executor.Edit{}, err
	}
	edit := executor.Edit{File: fileOf(name), Summary: fmt.Sprintf("add the target %s (%s, %s)", name, target.Kind, target.Address())}
	names, err := f.names()
	switch {
	case err != nil:
		return edit, err
	case slices.Contains(names, name):
		edit.Warnings = append(edit.Warnings, "It replaces the target of that name. If it is another machine, what was asked or changed on the old one can no longer be approved or undone.")
	case len(names) >= maxTargets:
		return edit, fmt.Errorf("there are %d targets already, which is the most; remove one first", maxTargets)
	}
	edit.Warnings = append(edit.Warnings, "From now on reads there run unasked, for viewers too.")
	if target.Kind == SSH {
		host, err := f.ssh.Host(target.destination())
		if err != nil {
			return edit, err
		}
		edit.Detail = "Pipe will log in as " + host.String() + "."
	}
	if target.Kubeconfig != "" {
		// Such a file can name a program to run, so it must be where no unasked write reaches.
		if classify.Command("kubectl --kubeconfig="+target.Kubeconfig+" version", f.config.Local().Facts).Verdict != classify.Safe {
			return edit, errors.New("a kubeconfig can make kubectl run any program, so keep it in ~/.kube, where every change asks")
		}
	}
	edit.Content, err = toml.Marshal(target)
	return edit, err
}

func (f *Fleet) trusting(actor action.Actor, fingerprint string) (executor.Edit, error) {
	if actor.Origin != policy.Typed {
		return executor.Edit{}, errors.New("only a person can accept a host key, by typing /target trust")
	}
	hosts, content, err := f.ssh.Trusting(fingerprint)
	if err == nil && len(hosts) == 0 {
		err = errors.New("No server has been refused for a key with that fingerprint. Use /target test NAME to see which one it shows.")
	}
	return executor.Edit{
		File: knownHostsFile, Content: content, Summary: "trust " + strings.Join(hosts, ", ") + " with " + fingerprint,
		Warnings: []string{
			"Approve only if ssh-keygen -l prints this fingerprint for a file in /etc/ssh on the server's own console.",
			"The server then counts as a new machine: earlier changes on it can no longer be undone.",
		},
	}, err
}
