package agent

import (
	"context"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/llm"
)

const maxCallsPerStep = 20

// runCalls answers the open calls in order, saving after each. It stops at
// one that needs an approval, and returns that approval's id.
func (r *run) runCalls(ctx context.Context) string {
	for count := 0; ; count++ {
		call, open := r.history.nextCall()
		// What an approved plan did is recorded even in a turn that was stopped.
		if !open || ctx.Err() != nil && r.resume == nil {
			return ""
		}
		if count == maxCallsPerStep {
			r.history.answerAll(fmt.Sprintf("NOT RUN: one step takes at most %d calls.", maxCallsPerStep))
			return ""
		}
		reply, err := r.answerCall(ctx, call)
		if len(reply.Files) > 0 || len(reply.Buttons) > 0 {
			r.tell(Update{Files: reply.Files, Buttons: reply.Buttons})
		}
		if reply.Waiting() && reply.Outcome.Approval != "" && !r.worker {
			r.wait(reply)
			return reply.Outcome.Approval
		}
		if outcome := reply.Outcome; outcome != nil {
			r.progress.learn(call, *outcome)
			if outcome.Status == action.Proposed {
				r.proposals = append(r.proposals, r.agent.forModel(call.Name+" "+call.Args))
			}
		}
		r.history.answer(r.agent.forModel(r.describe(reply, err)))
		r.save(ctx)
	}
}

func (r *run) answerCall(ctx context.Context, call llm.Call) (action.Reply, error) {
	resume := r.resume
	r.resume = nil
	if resume == nil {
		if err := r.progress.admit(call); err != nil {
			return action.Reply{}, err
		}
		return r.invoke(ctx, call, nil)
	}
	if len(resume.State) == 0 || ctx.Err() != nil {
		return action.Reply{Outcome: &resume.Outcome}, nil
	}
	reply, err := r.invoke(ctx, call, resume)
	if err != nil && reply.Outcome == nil {
		// The plan has run even if its tool is now gone or broken.
		reply.Outcome = &resume.Outcome
	}
	return reply, err
}

// invoke calls a tool. A panic fails that one call.
func (r *run) invoke(ctx context.Context, call llm.Call, resume *action.Resume) (reply action.Reply, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			r.agent.options.Log.Error("a tool panicked", "tool", call.Name, "cause", r.agent.forModel(fmt.Sprint(cause)), "stack", string(debug.Stack()))
			reply, err = action.Reply{}, fmt.Errorf("%s crashed, which is a fault in Pipe. It may have done part of its work; check the state and tell the person", call.Name)
		}
	}()
	tool, err := r.toolbox().find(call.Name)
	if err != nil {
		return action.Reply{}, err
	}
	args, ok := call.Object()
	if !ok {
		return action.Reply{}, fmt.Errorf("nothing ran, because the arguments are not a JSON object; call %s again with valid ones", call.Name)
	}
	return tool.Call(ctx, action.Call{Session: r.session, Args: args, Resume: resume})
}

// describe puts a tool's reply into words for the model.
func (r *run) describe(reply action.Reply, err error) string {
	var lines []string
	add := func(text string) {
		if strings.TrimSpace(text) != "" {
			lines = append(lines, text)
		}
	}
	add(reply.Text)
	add(reply.Verbatim)
	if reply.Outcome != nil {
		add(reply.Outcome.Report())
	}
	if err != nil {
		add("ERROR: " + err.Error())
	}
	if r.show != nil && !r.worker {
		for _, file := range reply.Files {
			add("[" + file.Name + " was sent to the person]")
		}
	}
	if len(lines) == 0 {
		return "(no output)"
	}
	return strings.Join(lines, "\n")
}
