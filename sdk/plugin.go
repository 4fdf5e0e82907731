// Package sdk is what a Pipe plugin imports.
//
// A plugin is a program that describes itself with a [Plugin] and calls
// [Serve]. It runs with no network, no child processes and no files but its
// state directory. Everything else it asks of the core through its [Call],
// and the core classifies, approves and audits the request like any other.
//
// Package sdktest runs a plugin in a test, with no daemon.
package sdk

import (
	"context"
	"time"
)

// Plugin is what a plugin offers and what it asks for.
type Plugin struct {
	// Name also names its table in Pipe's config, [plugins.NAME].
	Name    string
	Version string
	// Description is one short line.
	Description string
	Grants      Grants
	// Settings, from SchemaOf, lets the core point out misspelt keys.
	Settings Schema

	Tools    []Tool
	Commands []Command
	Jobs     []Job
	Sections []Section
	// Connect greets an MCP server for the core. It needs Grants.MCP, and its
	// context lasts as long as the link.
	Connect func(ctx context.Context, link Link) (Connection, error)
}

// Grants say what the plugin may ask for. The operator sees them when adding
// it. A grant never lowers a verdict: what would ask a person still asks.
type Grants struct {
	Actions []Kind
	// Hosts are whole names that it fetches from unasked. The origin of each
	// setting whose key ends in "url" counts too, and need not be public.
	Hosts   []string
	Lists   []List
	Secrets []Secret
	// Model allows Call.Ask; Notify allows Call.Alert and Call.Report.
	Model  bool
	Notify bool

	// Preapproved makes its plans count as routine work, and as approved when
	// an admin typed its command. This grant and the next two carry trust.
	Preapproved bool
	// MCP lets it speak to approved MCP servers and call their tools.
	MCP bool
	// Search lets the conversation fetch the addresses in Reply.URLs unasked.
	Search bool
}

// List names an inspect query that needs a grant of its own.
type List string

// The lists.
const (
	ListTargets   List = "targets"
	ListJournal   List = "journal"
	ListDirectory List = "directory"
)

// Secret is a header that the core adds to every request for one origin. The
// operator sets its value in [plugins.NAME.secrets]; the plugin never sees it.
type Secret struct {
	Name string
	// Origin is as in "https://api.example.com". If the operator has set the
	// key named by OriginSetting, that address's origin replaces it.
	Origin        string
	OriginSetting string
	// Header receives Prefix and the value, as in "Authorization", "Bearer ".
	Header string
	Prefix string
}

// Handler serves a call. Its error is shown to the model or the person, so it
// names the cause and the next step. Handlers run concurrently.
type Handler func(ctx context.Context, call *Call) (Reply, error)

// Command is a slash command, typed by a person or pressed as a Button.
type Command struct {
	// Name has no slash; Usage shows the arguments; Help is one short line.
	Name, Usage, Help string
	// Immediate commands skip the conversation's queue and can only read.
	Immediate bool
	AdminOnly bool
	// Hidden commands serve buttons and stay out of menus.
	Hidden bool
	// Run finds what followed the name in Call.Text.
	Run Handler
}

// Job is periodic work. The core schedules it and never overlaps two rounds.
// A job only reads: a change comes back Proposed.
type Job struct {
	Name string
	// Every is the interval, and At a daily time such as "07:00" in the
	// configured zone. With neither, the job is off until its Setting is set.
	Every time.Duration
	At    string
	// Setting names the key with which the operator replaces the schedule:
	// "5m", a number of seconds, "06:30", or "off".
	Setting string
	Run     func(ctx context.Context, call *Call) error
}

// Page is a command that the core assembles from plugins' sections.
type Page string

// The pages.
const (
	PageStatus Page = "status"
	PageReport Page = "report"
	PageAudit  Page = "audit"
)

// Section is the plugin's part of a page. It can only read.
type Section struct {
	Page Page
	Run  Handler
}
