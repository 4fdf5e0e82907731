package targets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
)

const (
	// answerLimit is how much of each target's output is shown.
	answerLimit = 4000
	// Answers go out ahead of the rest once none has come for lull, or the oldest has waited for longest.
	lull    = time.Second
	longest = 3 * time.Second
)

// answer is what one target said.
type answer struct {
	name   string
	result action.Result
}

// RunAll runs a read on every target at once, and groups equal answers. If
// some targets are slow, early is given the others' answers first, and the
// reply holds only the rest. early may be nil.
func (f *Fleet) RunAll(ctx context.Context, session action.Session, script string, early func(action.Reply)) (action.Reply, error) {
	waiting, err := f.names()
	if err != nil {
		return action.Reply{}, err
	}
	if len(waiting) == 0 {
		return action.Reply{}, errors.New("There are no targets yet. /targets says how to add one.")
	}
	// Policy lets a background session only read.
	reader, answers := session.Background(action.AllTargets), make(chan answer, len(waiting))
	for _, name := range waiting {
		go func() {
			step := action.Action{Target: name, Command: &action.Command{Script: script, MaxOutput: answerLimit}}
			answers <- answer{name, resultOf(reader.Do(ctx, action.One(step)))}
		}()
	}
	var unsent []answer
	var quiet, overdue <-chan time.Time
	for len(waiting) > 0 {
		select {
		case a := <-answers:
			unsent, waiting = append(unsent, a), slices.DeleteFunc(waiting, func(name string) bool { return name == a.name })
			if early != nil {
				if quiet = time.After(lull); overdue == nil {
					overdue = time.After(longest)
				}
			}
			continue
		case <-quiet:
		case <-overdue:
		}
		if ctx.Err() == nil {
			reply := grouped(unsent)
			reply.Text = "Still waiting for `" + strings.Join(waiting, "`, `") + "`. So far:"
			early(reply)
		}
		unsent, quiet, overdue = nil, nil, nil
	}
	return grouped(unsent), ctx.Err()
}

// resultOf puts all that there is to say about an outcome into one result.
func resultOf(outcome action.Outcome) action.Result {
	last := outcome.Last()
	result := action.Result{Output: strings.TrimRight(last.Output, "\n"), ExitCode: last.ExitCode, Notes: last.Notes}
	switch outcome.Status {
	case action.Done:
		return result
	case action.Proposed:
		result.Failure = "Not run: on all targets at once only plain reads run. Send this to one target at a time."
	case action.Refused:
		result.Failure = "Refused. " + outcome.Message
	default:
		result.Failure = outcome.Message
	}
	result.Notes = append(result.Notes, result.Failure)
	return result
}

// grouped joins the targets that gave the same answer: the commonest first, failures last.
func grouped(answers []answer) action.Reply {
	type group struct {
		names  []string
		result action.Result
	}
	var groups []*group
	byAnswer := map[string]*group{}
	slices.SortFunc(answers, func(a, b answer) int { return strings.Compare(a.name, b.name) })
	for _, a := range answers {
		key := fmt.Sprintf("%q %d %q", a.result.Output, a.result.ExitCode, a.result.Notes)
		if byAnswer[key] == nil {
			byAnswer[key] = &group{result: a.result}
			groups = append(groups, byAnswer[key])
		}
		byAnswer[key].names = append(byAnswer[key].names, a.name)
	}
	slices.SortStableFunc(groups, func(a, b *group) int {
		return cmp.Or(cmp.Compare(min(len(a.result.Failure), 1), min(len(b.result.Failure), 1)), cmp.Compare(len(b.names), len(a.names)))
	})
	outcome := action.Outcome{Status: action.Done}
	for _, g := range groups {
		g.result.Summary, g.result.Target = fmt.Sprintf("%d of %d", len(g.names), len(answers)), strings.Join(g.names, ", ")
		outcome.Results = append(outcome.Results, g.result)
	}
	return action.Reply{Outcome: &outcome}
}
