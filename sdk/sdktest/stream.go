package sdktest

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"google.golang.org/grpc"

	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/wire"
)

func (h *Host) call(start *wire.Start, resumed *sdk.Outcome) *Run {
	run := &Run{host: h, start: start, outcomes: map[uint64]sdk.Outcome{}}
	if resumed != nil {
		run.outcomes[wire.ResumedOutcome] = *resumed
	}
	_, offset := time.Now().In(h.Location).Zone()
	start.Zone, start.ZoneOffsetSeconds = h.Location.String(), int32(offset)
	start.Settings, start.StateDir = []byte(h.Settings), h.StateDir
	start.Caller = &wire.Caller{
		Name: h.Caller.Name, Admin: h.Caller.Admin, Observe: h.Caller.Observe, Dir: h.Caller.Dir,
		Background: h.Caller.Background || start.GetKind() == wire.Start_KIND_JOB,
	}

	ctx, cancel := context.WithCancel(h.t.Context())
	defer cancel()
	s := &stream{ctx: ctx, run: run, toPlugin: make(chan *wire.CoreMessage, 1)}
	s.toPlugin <- &wire.CoreMessage{Message: &wire.CoreMessage_Start{Start: start}}
	if err := h.server.Call(s); err != nil {
		run.Err = err
	}
	return run
}

// stream is a call's gRPC stream without the socket.
type stream struct {
	grpc.ServerStream
	ctx      context.Context
	run      *Run
	toPlugin chan *wire.CoreMessage
}

func (s *stream) Context() context.Context { return s.ctx }

func (s *stream) Recv() (*wire.CoreMessage, error) {
	select {
	case message := <-s.toPlugin:
		return message, nil
	case <-s.ctx.Done():
		return nil, io.EOF
	}
}

func (s *stream) Send(message *wire.PluginMessage) error {
	run := s.run
	run.host.mu.Lock()
	defer run.host.mu.Unlock()
	switch m := message.GetMessage().(type) {
	case *wire.PluginMessage_Progress:
		run.Progress = append(run.Progress, m.Progress)
	case *wire.PluginMessage_Taint:
		run.Tainted = true
	case *wire.PluginMessage_Reply:
		run.finish(m.Reply)
	case *wire.PluginMessage_Request:
		answer := &wire.Answer{Id: m.Request.GetId()}
		if err := run.serve(m.Request, answer); err != nil {
			answer.Error = err.Error()
		}
		s.toPlugin <- &wire.CoreMessage{Message: &wire.CoreMessage_Answer{Answer: answer}}
	}
	return nil
}

func (r *Run) serve(request *wire.Request, answer *wire.Answer) (err error) {
	if r.Pending != nil {
		return errors.New("the call waits for an approval and can ask for nothing more")
	}
	if err := r.host.manifest.GetGrants().CheckRequest(request); err != nil {
		return err
	}
	switch m := request.GetRequest().(type) {
	case *wire.Request_Plan:
		var plan sdk.Plan
		if err := json.Unmarshal(m.Plan, &plan); err != nil {
			return err
		}
		r.outcomes[request.GetId()] = r.do(plan)
		answer.Outcome = r.host.encode(r.outcomes[request.GetId()])
	case *wire.Request_Question:
		if r.host.Model == nil {
			return errors.New("no model is configured")
		}
		answer.Text, err = r.host.Model(m.Question.GetInstructions(), m.Question.GetText())
	case *wire.Request_Alert:
		a := m.Alert
		r.Alerts = append(r.Alerts, sdk.Alert{
			Key: a.GetKey(), Level: sdk.Level(a.GetLevel()), Kind: a.GetKind(), Title: a.GetTitle(), Detail: a.GetDetail(),
			Resolved: a.GetResolved(), OneShot: a.GetOneShot(), Buttons: buttons(a.GetButtons()),
		})
	case *wire.Request_Report:
		r.Reports = append(r.Reports, sdk.Report{
			Title: m.Report.GetTitle(), Text: m.Report.GetText(), Files: files(m.Report.GetFiles()), Buttons: buttons(m.Report.GetButtons()),
		})
	}
	return err
}

func (r *Run) finish(reply *wire.Reply) {
	r.Reply = sdk.Reply{
		Text: reply.GetText(), Verbatim: reply.GetVerbatim(), Files: files(reply.GetFiles()), Buttons: buttons(reply.GetButtons()),
		State: reply.GetState(), URLs: reply.GetUrls(),
	}
	for _, f := range reply.GetFindings() {
		r.Findings = append(r.Findings, sdk.Finding{Severity: sdk.Severity(f.GetSeverity()), Title: f.GetTitle(), Detail: f.GetDetail(), Fix: f.GetFix()})
	}
	if outcome, ok := r.outcomes[reply.GetOutcome()]; ok {
		r.Outcome = &outcome
	}
	if reply.GetError() != "" && r.Pending == nil {
		r.Err = errors.New(reply.GetError())
	}
}

func files(encoded []*wire.File) []sdk.File {
	var all []sdk.File
	for _, f := range encoded {
		all = append(all, sdk.File{Name: f.GetName(), MIME: f.GetMime(), Data: f.GetData()})
	}
	return all
}

func buttons(encoded []*wire.Button) []sdk.Button {
	var all []sdk.Button
	for _, b := range encoded {
		all = append(all, sdk.Button{Label: b.GetLabel(), Command: b.GetCommand()})
	}
	return all
}
