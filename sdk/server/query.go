// Package server names the questions that a plugin with the inspect grant may
// ask about the machine, and describes their answers.
//
// Every query only reads. Answers leave out what could hold a secret, such as
// command lines, environments and file contents. The names in them (of
// containers, users, keys) come from the machine: show them as text.
package server

import (
	"context"
	"encoding/json"
	"fmt"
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

// Inspector carries a query to whoever answers it.
type Inspector interface {
	Inspect(ctx context.Context, query string, args json.RawMessage) (json.RawMessage, error)
}

// Query is the name of a query, typed by its answer.
type Query[Answer any] string

// Ask runs the query.
func (q Query[Answer]) Ask(ctx context.Context, via Inspector) (Answer, error) {
	return ask[Answer](ctx, via, string(q), nil)
}

// QueryWith is the name of a query, typed by its arguments and its answer.
type QueryWith[Args, Answer any] string

// Ask runs the query.
func (q QueryWith[Args, Answer]) Ask(ctx context.Context, via Inspector, args Args) (Answer, error) {
	encoded, err := json.Marshal(args)
	if err != nil {
		return *new(Answer), fmt.Errorf("encode the arguments of query %s: %w", q, err)
	}
	return ask[Answer](ctx, via, string(q), encoded)
}

func ask[Answer any](ctx context.Context, via Inspector, query string, args json.RawMessage) (Answer, error) {
	var answer Answer
	data, err := via.Inspect(ctx, query, args)
	if err != nil {
		return answer, err
	}
	if err := json.Unmarshal(data, &answer); err != nil {
		return answer, fmt.Errorf("decode the answer to query %s: %w", query, err)
	}
	return answer, nil
}

// Paths lists absolute paths on the server.
type Paths struct {
	Paths []string `json:"paths"`
}
