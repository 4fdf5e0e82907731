// Package server names the questions that a plugin with the inspect grant may
// ask about the machine, and describes their answers.
//
// Every query only reads. Answers leave out what could hold a secret, such as
// command lines, environments and file contents. The names in them (of
// containers, users, keys) come from the machine: show them as text.
package server

import (
	"context"

	"github.com/pipe-chatops/pipe/sdk"
)

// The queries without arguments.
const (
	QueryHost        Query[Host]         = "host"
	QueryProcesses   Query[[]Process]    = "processes"
	QueryUnits       Query[[]Unit]       = "units"
	QueryContainers  Query[[]Container]  = "containers"
	QueryPorts       Query[[]Port]       = "ports"
	QueryNetwork     Query[Network]      = "network"
	QuerySites       Query[Sites]        = "sites"
	QueryAccounts    Query[[]Account]    = "accounts"
	QuerySetuid      Query[[]string]     = "setuid"
	QueryCron        Query[[]CronJob]    = "cron"
	QueryPackages    Query[[]Package]    = "packages"
	QueryConfigs     Query[[]ConfigFile] = "configs"
	QueryPosture     Query[Posture]      = "posture"
	QueryUpdates     Query[Updates]      = "updates"
	QueryReboot      Query[Reboot]       = "reboot"
	QueryReclaimable Query[[]Space]      = "reclaimable"
)

// The queries with arguments.
const (
	// QueryProbes checks served domains, and refuses any other.
	QueryProbes QueryWith[Domains, []Probe] = "probes"
	// QueryLogins reads the SSH server's log.
	QueryLogins QueryWith[Since, Logins] = "logins"
	// QueryBackups finds the newest file at or under each path.
	QueryBackups QueryWith[Paths, []Backup] = "backups"
	// QueryOrigins tells what last changed each file.
	QueryOrigins QueryWith[Paths, map[string]Origin] = "origins"
)

// Query is the name of a query, typed by its answer.
type Query[Answer any] string

// Ask runs the query.
func (q Query[Answer]) Ask(ctx context.Context, call *sdk.Call) (Answer, error) {
	return sdk.Query[Answer](ctx, call, string(q))
}

// QueryWith is the name of a query, typed by its arguments and its answer.
type QueryWith[Args, Answer any] string

// Ask runs the query.
func (q QueryWith[Args, Answer]) Ask(ctx context.Context, call *sdk.Call, args Args) (Answer, error) {
	return sdk.QueryWith[Answer](ctx, call, string(q), args)
}

// Paths lists absolute paths on the server.
type Paths struct {
	Paths []string `json:"paths"`
}
