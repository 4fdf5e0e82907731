// Package worker lets the agent hand investigations to workers: short-lived,
// read-only agents that each see one target.
package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/agent"
	"github.com/pipe-chatops/pipe/bot/internal/targets"
)

const (
	// maxParallel holds across all conversations, and maxWorkers for one call.
	maxParallel = 6
	maxWorkers  = 18
	maxTask     = 4000
)

const role = `You investigate one machine for a colleague, with the run tool. %s
Find the cause from evidence, in few steps. To propose a change, call run with it: it is recorded for approval, not run.
`

const reportForm = `Then report in plain text, in at most twelve short lines, under the headings Findings, Problems and Proposals.`

// Crew starts workers.
type Crew struct {
	work  func(context.Context, action.Session, agent.Job) (agent.Report, error)
	reach func(ctx context.Context, target string) (targets.Reached, error)
	seats chan struct{}
}

// New takes Agent.Work and Fleet.Reach.
func New(work func(context.Context, action.Session, agent.Job) (agent.Report, error), reach func(context.Context, string) (targets.Reached, error)) *Crew {
	return &Crew{work: work, reach: reach, seats: make(chan struct{}, maxParallel)}
}

type assignment struct {
	Target string `json:"target,omitempty" jsonschema:"Leave out for this server."`
	Task   string `json:"task" jsonschema:"What to find out. The worker knows nothing of this conversation."`
	Name   string `json:"name,omitempty" jsonschema:"Defaults to the target's. A name used before continues that worker's history."`
}

type delegateArgs struct {
	Workers []assignment `json:"workers"`
}

// Tool returns delegate.
func (c *Crew) Tool() action.Tool {
	return action.NewTool(action.ToolSpec{
		Name: "delegate", Group: targets.Group,
		Description: fmt.Sprintf("Send up to %d read-only workers to investigate, one target each, in parallel. They report findings and propose changes, which you can then run. "+
			"For a single command use remote_exec.", maxWorkers),
	}, c.delegate)
}

func (c *Crew) delegate(ctx context.Context, call action.Call, args delegateArgs) (action.Reply, error) {
	if err := complete(args.Workers); err != nil {
		return action.Reply{}, err
	}
	reports := make([]string, len(args.Workers))
	var workers sync.WaitGroup
	for i, a := range args.Workers {
		workers.Go(func() {
			// Each has its share of the result, so that a wordy one cannot crowd out the rest.
			share := action.ResultLimit/len(reports) - 100
			report, err := c.investigate(ctx, call.Session, a, share)
			ending := "has reported"
			if err != nil {
				report, ending = action.Clip("FAILED: "+err.Error(), share), "has failed"
			}
			reports[i] = fmt.Sprintf("## Worker %s, on %s\n%s", a.Name, cmp.Or(a.Target, "this server"), report)
			call.Session.Progress("Worker " + a.Name + " " + ending)
		})
	}
	workers.Wait()
	return action.Reply{Text: strings.Join(reports, "\n\n")}, nil
}

// complete checks the assignments and gives each a name of its own.
func complete(workers []assignment) error {
	if len(workers) == 0 || len(workers) > maxWorkers {
		return fmt.Errorf("give 1 to %d workers; for more targets, first narrow them down with remote_exec on all", maxWorkers)
	}
	for i := range workers {
		a := &workers[i]
		a.Name = cmp.Or(a.Name, a.Target, "local")
		switch {
		case strings.TrimSpace(a.Task) == "" || len(a.Task) > maxTask:
			return fmt.Errorf("each worker needs a task of at most %d bytes", maxTask)
		case a.Target == action.AllTargets:
			return errors.New("a worker has one target; list a worker for each")
		case slices.ContainsFunc(workers[:i], func(earlier assignment) bool { return earlier.Name == a.Name }):
			return fmt.Errorf("two workers would be called %s; give each a name of its own", a.Name)
		}
		if err := cmp.Or(targets.CheckName(a.Name), targets.CheckName(cmp.Or(a.Target, a.Name))); err != nil {
			return err
		}
	}
	return nil
}

// Work has a worker do a job on a target, or on this server if that is empty.
// The job gets its tool here, and the report's proposals are commands.
func (c *Crew) Work(ctx context.Context, session action.Session, target string, job agent.Job) (agent.Report, error) {
	tool := &runTool{target: target}
	place := "It is the server that Pipe runs on."
	// A dead target is found out before it takes a seat or a model's time.
	if target != "" && target != action.HostTarget {
		reached, err := c.reach(ctx, target)
		if err != nil {
			return agent.Report{}, err
		}
		tool.target, place = reached.Pinned, fmt.Sprintf("It is the %s target %s.", reached.Kind, reached.Name)
		if reached.IsCluster() {
			place += " Each command is one kubectl or helm command, without --context, which may be piped into grep and the like."
		}
	}
	select {
	case c.seats <- struct{}{}:
		defer func() { <-c.seats }()
	case <-ctx.Done():
		return agent.Report{}, ctx.Err()
	}
	job.System, job.Tools = fmt.Sprintf(role, place)+job.System, []action.Tool{tool.tool()}
	report, err := c.work(ctx, session, job)
	report.Proposals = tool.proposals
	return report, err
}

// investigate returns a report of at most limit characters.
func (c *Crew) investigate(ctx context.Context, session action.Session, a assignment, limit int) (string, error) {
	report, err := c.Work(ctx, session, a.Target, agent.Job{Name: "worker:" + a.Name, Remember: true, System: reportForm, Task: a.Task})
	if err != nil {
		return "", err
	}
	if report.Incomplete {
		report.Text = "INCOMPLETE: it reached its limit of steps or time.\n" + report.Text
	}
	proposals := describeProposals(report.Proposals, a.Target, limit/2)
	return action.Clip(report.Text, limit-len(proposals)) + proposals, nil
}
