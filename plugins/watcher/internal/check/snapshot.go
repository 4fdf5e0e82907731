package check

import (
	"context"

	"github.com/pipe-chatops/pipe/plugins/watcher/internal/alarm"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/history"
	"github.com/pipe-chatops/pipe/sdk/server"
)

// Snapshot describes the server now. It leaves out each category that cannot
// be read, and says why.
func (s *Survey) Snapshot(ctx context.Context) (history.Facts, map[history.Category]error) {
	facts, unread := history.Facts{}, map[history.Category]error{}
	put := func(category history.Category, values map[string]string, err error) {
		if err != nil {
			unread[category] = err
		} else {
			facts[category] = values
		}
	}
	host, err := s.Host()
	put(history.System, history.SystemFacts(host), err)
	accounts, err := s.Accounts()
	put(history.Accounts, history.AccountFacts(accounts), err)
	put(history.Keys, history.KeyFacts(accounts), err)
	setuid, err := s.Setuid()
	put(history.Setuid, history.SetuidFacts(setuid), err)
	configs, err := s.Configs()
	put(history.Access, history.ConfigFacts(configs, history.Access), err)
	put(history.Configs, history.ConfigFacts(configs, history.Configs), err)
	ports, err := s.Ports()
	put(history.Ports, history.PortFacts(ports), err)
	units, err := s.Units()
	put(history.Units, history.UnitFacts(units), err)
	containers, err := s.Containers()
	put(history.Containers, history.ContainerFacts(containers), err)
	sites, err := s.Sites()
	put(history.Sites, history.SiteFacts(sites.Sites), err)
	jobs, err := server.QueryCron.Ask(ctx, s.Call)
	put(history.Cron, history.CronFacts(jobs), err)
	packages, err := server.QueryPackages.Ask(ctx, s.Call)
	put(history.Packages, history.PackageFacts(packages), err)
	return facts, unread
}

func (r round) recordSnapshot(ctx context.Context) ([]alarm.Condition, error) {
	// /changes names the categories that cannot be read.
	facts, _ := r.Snapshot(ctx)
	return nil, r.History.Keep(facts, r.Now)
}
