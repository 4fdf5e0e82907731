package inventory

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/pipe-chatops/pipe/sdk/server"
)

// Answerer answers one query, JSON in and out.
type Answerer func(ctx context.Context, args json.RawMessage) (json.RawMessage, error)

// Queries returns the answerer of each query that package server names.
func (inv *Inventory) Queries() map[string]Answerer {
	all := map[string]Answerer{}
	answer(all, server.QueryHost, inv.Host)
	answer(all, server.QueryProcesses, inv.Processes)
	answer(all, server.QueryUnits, inv.Units)
	answer(all, server.QueryContainers, inv.Containers)
	answer(all, server.QueryPorts, inv.Ports)
	answer(all, server.QueryNetwork, inv.Network)
	answer(all, server.QuerySites, inv.Sites)
	answer(all, server.QueryAccounts, inv.Accounts)
	answer(all, server.QuerySetuid, inv.Setuid)
	answer(all, server.QueryCron, inv.Cron)
	answer(all, server.QueryPackages, inv.Packages)
	answer(all, server.QueryConfigs, inv.Configs)
	answer(all, server.QueryPosture, inv.Posture)
	answer(all, server.QueryUpdates, inv.Updates)
	answer(all, server.QueryReboot, inv.Reboot)
	answer(all, server.QueryReclaimable, inv.Reclaimable)
	answerWith(all, server.QueryProbes, inv.Probes)
	answerWith(all, server.QueryLogins, inv.Logins)
	answerWith(all, server.QueryBackups, inv.Backups)
	answerWith(all, server.QueryOrigins, inv.Origins)
	return all
}

func answer[Answer any](all map[string]Answerer, query server.Query[Answer], find func(context.Context) (Answer, error)) {
	answerWith(all, server.QueryWith[struct{}, Answer](query), func(ctx context.Context, _ struct{}) (Answer, error) { return find(ctx) })
}

func answerWith[Args, Answer any](all map[string]Answerer, query server.QueryWith[Args, Answer], find func(context.Context, Args) (Answer, error)) {
	all[string(query)] = func(ctx context.Context, encoded json.RawMessage) (json.RawMessage, error) {
		var args Args
		if len(encoded) > 0 {
			if err := json.Unmarshal(encoded, &args); err != nil {
				return nil, fmt.Errorf("the arguments do not fit the query %s: %w", query, err)
			}
		}
		found, err := find(ctx, args)
		if err != nil {
			return nil, err
		}
		return json.Marshal(found)
	}
}
