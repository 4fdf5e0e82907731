package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
)

const maxFailure = 1500

// Run implements gate.Executor.
func (c *Client) Run(ctx context.Context, job gate.Job) (action.Result, error) {
	service := job.Action.Service
	s, p, err := c.find(ctx, service.Server)
	if err == nil {
		err = stillShown(job, p)
	}
	if err != nil {
		return action.Result{}, err
	}
	if service.Operation == action.AcceptTools {
		_, err := c.record(ctx, s, nil, p.unapproved())
		return action.Result{}, err
	}
	ctx, seat, leave, err := c.sit(ctx, s.name)
	if err != nil {
		return action.Result{}, err
	}
	defer leave()
	if service.Operation == action.ListTools {
		seat.close()
	}
	// Listing before every call is what notices a tool that has changed.
	seen, err := c.list(ctx, seat, s, job.Note)
	if err != nil {
		return c.failure(s, "could not be used", err), nil
	}
	if p, err = c.record(ctx, s, seen, nil); err != nil || service.Operation == action.ListTools {
		return action.Result{}, err
	}
	if err := c.admit(ctx, job, s, p); err != nil {
		return action.Result{}, err
	}
	return c.call(ctx, seat, s, service), nil
}

// stillShown holds an approved job to its card.
func stillShown(job gate.Job, p *pins) error {
	var card shown
	if len(job.State) > 0 && (json.Unmarshal(job.State, &card) != nil || card != showing(job.Action.Service, p)) {
		return gate.StaleError{Cause: errors.New("The server or its tools have changed since the card was made. Ask again to see how.")}
	}
	return nil
}

// admit judges a call again, now that the server has described the tool afresh.
func (c *Client) admit(ctx context.Context, job gate.Job, s server, p *pins) error {
	service := job.Action.Service
	now, err := c.assessCall(s, p, job.Request)
	if err != nil {
		return err
	}
	if now.Verdict > job.Assessment.Verdict {
		return &gate.EscalationError{Result: now.Result}
	}
	if err := stillShown(job, p); err != nil {
		return err
	}
	if _, changed := p.unapproved()[service.Tool]; changed && job.Approved {
		_, err = c.record(ctx, s, nil, concerned(service, p))
	}
	return err
}

func (c *Client) call(ctx context.Context, seat *seat, s server, service *action.Service) action.Result {
	args, _ := compactArgs(service.Args) // Assess has checked them.
	answer, err := seat.open.call(ctx, service.Tool, args)
	if err != nil {
		seat.close()
		result := c.failure(s, "failed during the call", err)
		result.Failure += " The call may still have had its effect. The next one connects afresh."
		return result
	}
	result := action.Result{Output: answer.GetText()}
	if answer.GetFailed() {
		result.Failure = "The MCP server " + s.name + " reported an error."
	}
	return result
}

// failure is a result and no error, since it can quote the server and so has to taint.
func (c *Client) failure(s server, what string, cause error) action.Result {
	reason := action.Clip(c.config.Redactor.Text(cause.Error()), maxFailure)
	return action.Result{Failure: fmt.Sprintf("The MCP server %s %s: %s.", s.name, what, strings.TrimSuffix(reason, "."))}
}
