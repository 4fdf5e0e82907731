// Package sdktest runs a plugin inside a test, with no daemon and no effects.
//
// A Host speaks the real protocol and enforces the plugin's grants. It does
// not classify: the test says what each action returns, and which need approval.
package sdktest

import (
	"encoding/json"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/wire"
)

// Host stands in for Pipe's core. Set its fields between calls.
type Host struct {
	// Caller starts as an admin.
	Caller sdk.Caller
	// Settings is the plugin's table, as a JSON object.
	Settings string
	// StateDir starts as a fresh temporary directory, and Location as UTC.
	StateDir string
	Location *time.Location

	// Commands maps scripts to their results, and Files paths to their
	// content; a write changes Files.
	Commands map[string]sdk.Result
	Files    map[string]string
	// Queries maps inspect queries to their JSON answers.
	Queries map[string]string
	// HTTP serves every fetch, whatever its host. It follows no redirects.
	HTTP http.Handler
	// Other answers each action that the fields above do not; its error fails
	// the step. If it is nil, such a step fails with a message that names it.
	Other func(sdk.Action) (sdk.Result, error)
	// Model answers Call.Ask.
	Model func(instructions, text string) (string, error)
	// NeedsApproval picks the plans that come back Pending. By default they
	// are those with Ask set.
	NeedsApproval func(sdk.Plan) bool

	t        testing.TB
	server   wire.PluginServer
	manifest *wire.Manifest
	// mu makes one call's requests take turns, so the functions above need no locks.
	mu sync.Mutex
}

// New returns a host for the plugin. It fails the test if the core would
// reject the plugin's manifest.
func New(t testing.TB, plugin sdk.Plugin) *Host {
	t.Helper()
	server := plugin.Server()
	manifest, err := server.Describe(t.Context(), &wire.DescribeRequest{})
	if err != nil {
		t.Fatalf("the core would not load this plugin: %v", err)
	}
	return &Host{
		Caller: sdk.Caller{Name: "tester", Admin: true, Dir: "/"}, StateDir: t.TempDir(), Location: time.UTC,
		Commands: map[string]sdk.Result{}, Files: map[string]string{}, Queries: map[string]string{},
		NeedsApproval: func(plan sdk.Plan) bool { return plan.Ask },
		t:             t, server: server, manifest: manifest,
	}
}

// Tool calls a tool with arguments written as JSON.
func (h *Host) Tool(name, args string) *Run {
	return h.call(&wire.Start{Kind: wire.Start_KIND_TOOL, Name: name, Args: []byte(args)}, nil)
}

// Command runs a slash command; text is what follows its name.
func (h *Host) Command(name, text string) *Run {
	return h.call(&wire.Start{Kind: wire.Start_KIND_COMMAND, Name: name, Text: text}, nil)
}

// Job runs one round of a job.
func (h *Host) Job(name string) *Run {
	return h.call(&wire.Start{Kind: wire.Start_KIND_JOB, Name: name}, nil)
}

// Section asks for the plugin's part of a page.
func (h *Host) Section(page sdk.Page) *Run {
	return h.call(&wire.Start{Kind: wire.Start_KIND_SECTION, Name: string(page)}, nil)
}

// Run is what one call replied and did.
type Run struct {
	sdk.Reply
	// Err holds the text of the handler's error.
	Err error
	// Plans are all that the plugin asked for, and Pending the one that waits.
	Plans   []sdk.Plan
	Pending *sdk.Plan

	Progress []string
	Alerts   []sdk.Alert
	Reports  []sdk.Report
	Tainted  bool

	host     *Host
	start    *wire.Start
	outcomes map[uint64]sdk.Outcome
}

// Approve runs the pending plan and returns the rest of the call.
func (r *Run) Approve() *Run {
	r.host.t.Helper()
	return r.settle(r.host.execute(r.pending()))
}

// Deny turns the pending plan down and returns the rest of the call.
func (r *Run) Deny() *Run {
	r.host.t.Helper()
	r.pending()
	return r.settle(sdk.Outcome{Status: sdk.Denied, Message: "An admin denied it."})
}

func (r *Run) pending() sdk.Plan {
	r.host.t.Helper()
	if r.Pending == nil {
		r.host.t.Fatalf("no plan waits for approval; the call replied %q with the error %v", r.Text, r.Err)
	}
	return *r.Pending
}

func (r *Run) settle(outcome sdk.Outcome) *Run {
	if len(r.State) == 0 {
		return &Run{Reply: outcome.Reply(), host: r.host}
	}
	start := &wire.Start{
		Kind: r.start.GetKind(), Name: r.start.GetName(), Args: r.start.GetArgs(), Text: r.start.GetText(),
		Resume: &wire.Resume{State: r.State, Outcome: r.host.encode(outcome)},
	}
	return r.host.call(start, &outcome)
}

func (h *Host) encode(outcome sdk.Outcome) []byte {
	encoded, err := json.Marshal(outcome)
	if err != nil {
		h.t.Errorf("the test's answer is not valid JSON: %v", err)
	}
	return encoded
}
