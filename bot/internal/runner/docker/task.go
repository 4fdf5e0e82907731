package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/client"

	"github.com/pipe-chatops/pipe/bot/internal/runner"
)

// WorkDir is where a task sees its directory.
const WorkDir = "/work"

// killed is the exit code of a process that got SIGKILL.
const killed = 137

// Task is one command in a container that is removed afterwards.
type Task struct {
	Image string
	// Command replaces the image's entry point.
	Command []string
	Env     []string
	Network Network
	Limits  Limits

	// Mount is the only part of the host that the task sees, if any.
	Mount *Mount
	// Commit names the image that the container becomes if the command
	// succeeds. Such a task runs as root with Docker's default capabilities,
	// which package managers need, and can have no Mount.
	Commit string

	// Timeout, MaxOutput and Live are as in runner.Request. A pull does not count against the time.
	Timeout   time.Duration
	MaxOutput int
	Live      func(runner.Output)
	// Note, if set, is told of a pull.
	Note func(text string)
}

// Mount is a directory of the host's, and its owner, as whom the task runs.
type Mount struct {
	Dir      string
	UID, GID uint32
}

// Run follows the contract of runner.Machine.
func (l *Launcher) Run(ctx context.Context, task Task) (result runner.Result, err error) {
	if len(task.Command) == 0 || task.Commit != "" && task.Mount != nil {
		return result, errors.New("a container needs a command, and one that is committed can mount nothing")
	}
	api, err := l.engine.connect()
	if err != nil {
		return result, err
	}
	base, err := l.image(ctx, api, task.Image, task.Note)
	if err != nil {
		return result, err
	}
	config, host := task.settings(base)
	id, err := l.create(ctx, api, "task", config, host)
	if err != nil {
		return result, err
	}
	defer func() {
		if err := l.remove(ctx, api, id); err != nil {
			result.Notes = append(result.Notes, err.Error()+". Pipe tries again when it next starts.")
		}
	}()
	result, err = l.supervise(ctx, api, id, task)
	if err != nil || result.ExitCode != 0 || task.Commit == "" {
		return result, err
	}
	// Whatever the commit leaves unset is taken from the container.
	restored := startsAs(base)
	restored.Labels = map[string]string{installationLabel: "", processLabel: ""}
	if _, err := api.ContainerCommit(ctx, id, container.CommitOptions{Reference: task.Commit, Config: restored}); err != nil {
		return result, l.engine.explain("save the image "+task.Commit, err)
	}
	return result, nil
}

func (t Task) settings(base image.InspectResponse) (*container.Config, *container.HostConfig) {
	config, host := &container.Config{Image: base.ID}, hardened(t.Limits, t.Network)
	if t.Commit == "" {
		config.Entrypoint, config.Env = t.Command, append([]string{"HOME=/tmp"}, t.Env...)
		config.User, config.Healthcheck = fmt.Sprintf("%d:%d", nobody, nobody), &container.HealthConfig{Test: []string{"NONE"}}
		if m := t.Mount; m != nil {
			config.User, config.WorkingDir = fmt.Sprintf("%d:%d", m.UID, m.GID), WorkDir
			host.Mounts = []mount.Mount{{Type: mount.TypeBind, Source: m.Dir, Target: WorkDir, BindOptions: &mount.BindOptions{NonRecursive: true}}}
		}
		return config, host
	}
	// A commit can replace a setting but not clear it, so only those that the
	// image has are overridden, and variables go through env(1).
	host.CapDrop = nil
	command, original := t.Command, startsAs(base)
	if len(t.Env) > 0 {
		command = slices.Concat([]string{"env"}, t.Env, command)
	}
	if len(original.Entrypoint) > 0 {
		config.Entrypoint = command
	} else {
		config.Cmd = command
	}
	if original.User != "" {
		config.User = "0:0"
	}
	return config, host
}

// startsAs returns the settings of an image that a task overrides.
func startsAs(base image.InspectResponse) *container.Config {
	if base.Config == nil {
		return &container.Config{}
	}
	return &container.Config{User: base.Config.User, Entrypoint: base.Config.Entrypoint, Cmd: base.Config.Cmd}
}

func (l *Launcher) supervise(ctx context.Context, api *client.Client, id string, task Task) (result runner.Result, err error) {
	capture := runner.NewCapture(task.MaxOutput)
	running, err := l.start(ctx, api, id, false, capture, capture)
	if err != nil {
		return result, err
	}
	defer func() {
		running.detach()
		result.Output = capture.Output()
	}()
	defer capture.Watch(task.Live)()

	limit := cmp.Or(max(task.Timeout, 0), runner.DefaultTimeout)
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	result.ExitCode, err = wait(limited, api, id)
	switch {
	case ctx.Err() != nil:
		return runner.Result{ExitCode: killed}, ctx.Err()
	case err != nil && limited.Err() != nil:
		return runner.Result{ExitCode: killed, TimedOut: true}, nil
	case err != nil:
		return result, l.engine.explain("follow the container", err)
	}
	select {
	case <-running.drained:
	case <-limited.Done():
	}
	if result.ExitCode != 0 {
		if details, err := api.ContainerInspect(ctx, id); err == nil && details.ContainerJSONBase != nil && details.State != nil && details.State.OOMKilled {
			result.Notes = []string{fmt.Sprintf("It was killed at its memory limit of %d MB.", task.Limits.memoryMB())}
		}
	}
	return result, nil
}
