package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
)

const (
	defaultWorkerSteps   = 8
	defaultWorkerTimeout = 240 * time.Second
)

// Job is read-only work for the worker model.
type Job struct {
	// Name appears in the audit log, as in "worker:web-1" or "routine:backups".
	Name string
	// Remember continues the history of the conversation's earlier jobs of
	// this name. Only one of them runs at a time.
	Remember bool
	// System gives the worker its role and the form of its report. The rules
	// on reading only and on data are added to it.
	System string
	Task   string
	Data   []Data
	// Tools are all that the worker can call.
	Tools []action.Tool
	// MaxSteps defaults to 8, and Timeout to 240 seconds.
	MaxSteps int
	Timeout  time.Duration
}

// Report is what a worker found.
type Report struct {
	Text string
	// Proposals are the calls, as tool and arguments, that would have changed
	// something and so did not run.
	Proposals []string
	// Incomplete is set if a limit ended the work; Text then says which.
	Incomplete bool
}

// Work runs a job in a background session of the given one, which it taints,
// since the report is made of what the worker read. It may be called from a
// tool, and for many jobs at once.
func (a *Agent) Work(ctx context.Context, session action.Session, job Job) (Report, error) {
	if strings.TrimSpace(job.Task) == "" || job.Name == "" {
		return Report{}, errors.New("A worker needs a name and a task.")
	}
	r := &run{
		agent: a, session: session.Background(job.Name), worker: true, history: &history{},
		system:   strings.TrimSpace(job.System + "\n\n" + workerPrompt + "\n" + a.today()),
		maxSteps: cmp.Or(job.MaxSteps, defaultWorkerSteps),
		toolbox:  func() *toolbox { return newToolbox(job.Tools, nil, a.options.Log) },
	}
	if job.Remember {
		r.place = place{session.Actor().Conversation.Key(), workerPrefix + job.Name}
		if _, running := a.busy.LoadOrStore(r.place, true); running {
			return Report{}, fmt.Errorf("%s is still at work; wait for its report, or use another name.", job.Name)
		}
		defer a.busy.Delete(r.place)
		var err error
		if r.history, err = a.load(ctx, r.place); err != nil {
			return Report{}, err
		}
		r.history.repair()
	}
	var lastWords string
	r.show = func(update Update) { lastWords = cmp.Or(update.Text, lastWords) }

	timeout := cmp.Or(job.Timeout, defaultWorkerTimeout)
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	session.Taint()
	r.begin(limited, Input{Text: job.Task, Data: job.Data}, nil)
	result, err := r.loop(limited)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		text := fmt.Sprintf("%s\n\n_Stopped at the time limit of %s, without a report._", lastWords, timeout)
		return Report{Text: strings.TrimSpace(text), Proposals: r.proposals, Incomplete: true}, nil
	}
	return Report{Text: result.Answer, Proposals: r.proposals, Incomplete: r.cutShort}, err
}
