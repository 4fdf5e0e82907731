package pluginhost

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/sdk/wire"
	"github.com/pipe-chatops/pipe/security/audit"
)

// What one call may ask for of the things that cost money or attention.
const (
	maxQuestions    = 10
	maxQuestionText = 200_000
	maxAlerts       = 500
	maxReports      = 5
	// maxPreamble bounds a plan's title and warnings, which stand above its steps on a card.
	maxPreamble = 24_000
	// maxKept is how many of its latest outcomes a reply can refer to.
	maxKept = 64
)

type spending struct{ plans, questions, alerts, reports int }

type keptOutcome struct {
	request uint64
	outcome action.Outcome
}

func (c *call) answer(ctx context.Context, request *wire.Request) *wire.Answer {
	answer := &wire.Answer{Id: request.GetId()}
	err := c.admit(request)
	if err == nil {
		switch r := request.GetRequest().(type) {
		case *wire.Request_Plan:
			answer.Outcome, err = c.plan(ctx, request.GetId(), r.Plan)
		case *wire.Request_Question:
			answer.Text, err = c.ask(ctx, r.Question)
		case *wire.Request_Alert:
			err = c.alert(ctx, r.Alert)
		case *wire.Request_Report:
			err = c.report(ctx, r.Report)
		}
	}
	if err != nil {
		answer.Error = c.text(err.Error(), maxDetail)
	}
	return answer
}

// admit checks a request against the grants and the call's allowances.
func (c *call) admit(request *wire.Request) error {
	if err := c.plugin.manifest.GetGrants().CheckRequest(request); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	spend := func(counter *int, limit int, what string) error {
		if *counter++; *counter > limit {
			return fmt.Errorf("one call may send %d %s", limit, what)
		}
		return nil
	}
	switch {
	case c.pending != nil:
		return errors.New("the call waits for an approval and can ask for nothing more")
	case request.GetQuestion() != nil:
		return spend(&c.spent.questions, maxQuestions, "model requests")
	case request.GetAlert() != nil:
		return spend(&c.spent.alerts, maxAlerts, "alerts")
	case request.GetReport() != nil:
		return spend(&c.spent.reports, maxReports, "reports")
	default:
		return spend(&c.spent.plans, maxRequests, "plans")
	}
}

func (c *call) plan(ctx context.Context, id uint64, encoded []byte) ([]byte, error) {
	var plan action.Plan
	// An ignored field could be the safeguard that the plugin relies on.
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&plan); err != nil {
		return nil, fmt.Errorf("this Pipe does not understand the plan (%w); the plugin may need a newer one", err)
	}
	if err := c.adopt(&plan); err != nil {
		return nil, err
	}
	var outcome action.Outcome
	if err := c.plugin.checkGrants(plan); err != nil {
		outcome = action.Outcome{Status: action.Refused, Message: err.Error()}
		c.audit(audit.Blocked, err.Error(), "REFUSED")
	} else {
		outcome = c.session.Do(ctx, plan)
	}
	c.keep(id, outcome)
	return json.Marshal(outcome)
}

// adopt sets what only the core may set in a plan, and readies its text for a card.
func (c *call) adopt(plan *action.Plan) error {
	if len(plan.Title)+len(strings.Join(plan.Warnings, "\n")) > maxPreamble {
		return fmt.Errorf("a plan's title and warnings may have %d bytes in all", maxPreamble)
	}
	plan.Plugin, plan.Title = c.plugin.trust(), c.host.config.Redact(plan.Title)
	for i, warning := range plan.Warnings {
		plan.Warnings[i] = c.host.config.Redact(warning)
	}
	for _, step := range plan.Steps {
		if step.Command != nil && step.Command.Detach {
			return errors.New("a plugin cannot detach a command from its time limit")
		}
		// Memory reaches every later prompt, where no taint follows it.
		if step.Registry != nil && !c.plugin.bundled {
			c.session.Taint()
		}
	}
	return nil
}

func (p *plugin) checkGrants(plan action.Plan) error {
	grants := p.manifest.GetGrants()
	for _, step := range plan.Steps {
		var query string
		if step.Inspect != nil {
			query = step.Inspect.Query
		}
		if err := grants.CheckAction(string(step.Kind()), query); err != nil {
			return err
		}
		if s := step.Safeguards; len(s.Before)+len(s.After)+len(s.Inverse) > 0 {
			if err := grants.CheckAction(string(action.KindCommand), ""); err != nil {
				return err
			}
		}
	}
	return nil
}

// keep remembers an outcome for the reply, without the bulk that only the plugin reads.
func (c *call) keep(id uint64, outcome action.Outcome) {
	outcome.Results = slices.Clone(outcome.Results)
	for i := range outcome.Results {
		result := &outcome.Results[i]
		result.Output, result.Response = action.Clip(result.Output, action.ResultLimit), nil
		if len(result.Data) > action.ResultLimit {
			result.Data, result.Truncated = nil, true
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if outcome.Status == action.Pending && c.pending == nil {
		c.pending = &outcome
	}
	c.outcomes = append(c.outcomes[max(0, len(c.outcomes)-maxKept+1):], keptOutcome{id, outcome})
}

func (c *call) ask(ctx context.Context, question *wire.Question) (string, error) {
	answer, err := c.host.config.Ask(ctx, c.session.Actor(),
		c.text(question.GetInstructions(), maxText), c.text(question.GetText(), maxQuestionText))
	return action.Clip(answer, maxText), err
}

func (c *call) audit(kind audit.Kind, what, result string) {
	c.host.config.Audit(audit.Entry{
		Actor: c.session.Actor().Label(), Kind: kind, What: "plugin " + c.plugin.name + ": " + what, Result: result,
	})
}
