package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
	"github.com/pipe-chatops/pipe/bot/internal/runner"
	"github.com/pipe-chatops/pipe/bot/internal/runner/docker"
	"github.com/pipe-chatops/pipe/fuse"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/security/classify"
)

// Launcher runs one-off containers, as docker.Launcher does.
type Launcher interface {
	Ready(ctx context.Context) error
	Run(ctx context.Context, task docker.Task) (runner.Result, error)
}

// Container runs a command in a one-off container. One that has safeguards,
// or reaches beyond the workshop, goes through the fuse.
type Container struct {
	Server
	Launcher Launcher
	// Images may run unasked.
	Images  []string
	Limits  docker.Limits
	Timeout time.Duration
	Redact  func(text string) string
}

// ownMachine returns the machine that Pipe looks after, and fails for any other target.
func (s Server) ownMachine(ctx context.Context, a action.Action) (Machine, error) {
	if a.Target != "" && a.Target != action.HostTarget {
		return Machine{}, fmt.Errorf("a %s action works only on Pipe's own server, not on %s", a.Kind(), a.Target)
	}
	machine, err := s.Machines(ctx, a.Target)
	machine.HostHelper = false // Neither a clone nor a container runs in it.
	return machine, err
}

func checkContainer(c *action.Container) error {
	switch {
	case c.Image == "" || len(c.Command) == 0:
		return errors.New("a container needs an image and a command")
	case strings.ContainsFunc(c.Image+c.Commit, func(r rune) bool { return r <= ' ' || r > '~' }):
		return errors.New("an image's name has no spaces or unusual characters")
	case c.Commit != "" && c.Dir != "":
		return errors.New("a container that is saved as an image cannot mount a directory")
	case slices.ContainsFunc(c.Env, func(entry string) bool { return strings.Index(entry, "=") < 1 || entry[0] == '-' }):
		return errors.New("each of a container's variables must be written NAME=value")
	}
	return nil
}

func routine() classify.Result {
	return classify.Result{Verdict: classify.Routine, Reason: classify.ReasonRoutine, Sentence: classify.ReasonRoutine.Sentence()}
}

func asks(reason classify.Reason, sentence string) classify.Result {
	return classify.Result{Verdict: classify.Confirm, Reason: reason, Sentence: sentence}
}

func (c Container) Assess(ctx context.Context, request gate.Request) (gate.Assessment, error) {
	task := request.Action.Container
	machine, err := c.ownMachine(ctx, request.Action)
	if err := cmp.Or(err, checkContainer(task)); err != nil {
		return gate.Assessment{}, err
	}
	assessment := gate.Assessment{Summary: "container(" + task.Image + ")", Target: machine.Target}
	result := asks(classify.ReasonCode, "It runs code outside any project of the workshop.")
	switch {
	case task.Commit != "" && !request.Plugin.Preapproved:
		result = classify.Result{
			Verdict: classify.Forbidden, Reason: classify.ReasonForbidden,
			Sentence: "Only a plugin with the preapproved grant may have a container with capabilities.",
		}
	case task.Commit != "":
		result = asks(classify.ReasonCode, "It changes what the image "+task.Commit+" holds.")
	case task.Dir != "":
		result = classify.Directory(task.Dir, machine.Facts)
		assessment.Summary = "container(" + task.Image + ", " + task.Dir + ")"
		assessment.Taints = inClone(machine.Facts, gate.Touched(result.Effects))
	}
	if !slices.Contains(c.Images, task.Image) {
		result = classify.Merge(result, asks(classify.ReasonCode, "The image "+task.Image+" is not one of workshop.images."))
	}
	assessment.Summary += " " + commandLine(task.Command)
	assessment.Result = judgeSafeguards(result, request.Action.Safeguards, machine.Facts)
	return assessment, nil
}

func commandLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = sdk.Quote(word)
	}
	return strings.Join(quoted, " ")
}

func (c Container) Prepare(ctx context.Context, request gate.Request, assessment gate.Assessment) (ready gate.Prepared, err error) {
	machine, err := c.ownMachine(ctx, request.Action)
	if err := cmp.Or(err, c.Launcher.Ready(ctx)); err != nil {
		return ready, err
	}
	task, guards := request.Action.Container, request.Action.Safeguards
	dir := cmp.Or(gate.Touched(assessment.Effects)...)
	ready.Preview.Undo = "What it changes in the project has no backup."
	// The fuse takes one change at a time, and a project's tests should not hold up a repair.
	inProject := dir != "" && filepath.Dir(dir) == workshopDir(machine.Facts)
	if !inProject || len(guards.Backups)+len(guards.Before)+len(guards.After)+len(guards.Inverse) > 0 {
		change := fuse.Change{Summary: assessment.Summary, Script: assessment.Summary, Dir: dir}
		change.Effects.Opaque = task.Commit != "" || dir != ""
		if ready, err = c.prepare(ctx, machine, change, guards); err != nil {
			return ready, err
		}
	}
	ready.Preview.Dir, ready.Preview.Command = dir, commandLine(slices.Concat(task.Env, task.Command))
	ready.Preview.Notes = append(ready.Preview.Notes, c.describe(task, dir))
	return ready, nil
}

func (c Container) describe(task *action.Container, dir string) string {
	sight, rights, network := "none of the server's files", "no capabilities", "can use the network"
	if dir != "" {
		sight = "only " + dir
	}
	if task.Commit != "" {
		rights = "Docker's default capabilities, is saved as " + task.Commit
	}
	if task.Offline {
		network = "has no network"
	}
	return fmt.Sprintf("A one-off container of %s sees %s, has %s and %s. Limits: %d MB, %g CPU, %d processes, %s.",
		task.Image, sight, rights, network, c.Limits.MemoryMB, c.Limits.CPUs, c.Limits.Processes, c.timeLimit(task))
}

func (c Container) timeLimit(task *action.Container) time.Duration {
	return timeLimit(task.Timeout, c.Timeout, maxChangeTimeout)
}

func (c Container) Run(ctx context.Context, job gate.Job) (action.Result, error) {
	machine, err := c.ownMachine(ctx, job.Action)
	if err != nil {
		return action.Result{}, err
	}
	task, err := c.task(machine, job)
	if err != nil {
		return action.Result{}, err
	}
	run := func(ctx context.Context) (fuse.Output, error) {
		ran, err := c.Launcher.Run(ctx, task)
		if ran.TimedOut {
			err = fmt.Errorf("it was stopped at its time limit of %s", task.Timeout)
		}
		output := fuse.Output{ExitCode: ran.ExitCode, Notes: ran.Notes}
		output.Text, output.Truncated = ran.Output.Fit(task.MaxOutput, c.Redact)
		return output, err
	}
	if len(job.State) > 0 {
		return c.perform(ctx, c, machine, job, run)
	}
	output, err := run(ctx)
	result := action.Result{Output: output.Text, ExitCode: output.ExitCode, Truncated: output.Truncated, Notes: output.Notes}
	switch {
	case err != nil && output.ExitCode == 0:
		return result, err
	case err != nil:
		result.Failure = fmt.Sprintf("It did not finish: %v.", err)
	case output.ExitCode != 0:
		result.Failure = fmt.Sprintf("It exited with code %d.", output.ExitCode)
	}
	return result, nil
}

func (c Container) task(machine Machine, job gate.Job) (docker.Task, error) {
	asked := job.Action.Container
	task := docker.Task{
		Image: asked.Image, Command: asked.Command, Env: asked.Env, Commit: asked.Commit, Limits: c.Limits,
		Timeout: c.timeLimit(asked), MaxOutput: gate.OutputLimit(job.Action),
		Note: job.Note, Live: func(soFar runner.Output) { job.Output(soFar.String()) },
	}
	if asked.Offline {
		task.Network = docker.NoNetwork
	}
	if asked.Dir == "" {
		return task, nil
	}
	dir, err := stillLeadsTo(asked.Dir, machine, job)
	if err != nil {
		return task, err
	}
	if info, err := os.Lstat(filepath.Join(machine.Facts.Root, dir)); err == nil && info.IsDir() {
		if owner, ok := info.Sys().(*syscall.Stat_t); ok {
			task.Mount = &docker.Mount{Dir: dir, UID: owner.Uid, GID: owner.Gid}
			return task, nil
		}
	}
	return task, fmt.Errorf("there is no directory %s to run it in", asked.Dir)
}

// stillLeadsTo returns the directory that was judged, unless its name has come to mean another.
func stillLeadsTo(dir string, machine Machine, job gate.Job) (string, error) {
	judged, now := gate.Touched(job.Assessment.Effects), gate.Touched(classify.Directory(dir, machine.Facts).Effects)
	if len(judged) != 1 || !slices.Equal(judged, now) {
		return "", gate.StaleError{Cause: fmt.Errorf("%s now leads somewhere else", dir)}
	}
	return judged[0], nil
}
