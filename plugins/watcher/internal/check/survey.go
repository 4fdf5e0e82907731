package check

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/plugins/watcher/internal/history"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

// Survey is one look at the server. It lasts for one call, and asks the core
// each of its questions at most once.
type Survey struct {
	Call     *sdk.Call
	Now      time.Time
	History  history.Store
	Settings Settings
	// SettingsErr says why Settings holds the defaults instead of the config's.
	SettingsErr error

	Host       func() (server.Host, error)
	Units      func() ([]server.Unit, error)
	Containers func() ([]server.Container, error)
	Ports      func() ([]server.Port, error)
	Accounts   func() ([]server.Account, error)
	Setuid     func() ([]string, error)
	Configs    func() ([]server.ConfigFile, error)
	Sites      func() (server.Sites, error)
	Probes     func() ([]server.Probe, error)
	Backups    func() ([]server.Backup, error)
}

// NewSurvey asks nothing yet.
func NewSurvey(ctx context.Context, call *sdk.Call, now time.Time) *Survey {
	s := &Survey{
		Call: call, Now: now, History: history.Store{Dir: call.StateDir},
		Host: once(ctx, call, server.QueryHost), Units: once(ctx, call, server.QueryUnits),
		Containers: once(ctx, call, server.QueryContainers), Ports: once(ctx, call, server.QueryPorts),
		Accounts: once(ctx, call, server.QueryAccounts), Setuid: once(ctx, call, server.QuerySetuid),
		Configs: once(ctx, call, server.QueryConfigs), Sites: once(ctx, call, server.QuerySites),
	}
	s.Settings, s.SettingsErr = loadSettings(call)
	s.Probes = sync.OnceValues(func() ([]server.Probe, error) { return server.QueryProbes.Ask(ctx, call, server.Domains{}) })
	s.Backups = sync.OnceValues(func() ([]server.Backup, error) {
		return server.QueryBackups.Ask(ctx, call, server.Paths{Paths: s.backupPaths(ctx)})
	})
	return s
}

func once[Answer any](ctx context.Context, call *sdk.Call, query server.Query[Answer]) func() (Answer, error) {
	return sync.OnceValues(func() (Answer, error) { return query.Ask(ctx, call) })
}

// backupPaths adds the backups in Pipe's directory to those in the settings.
func (s *Survey) backupPaths(ctx context.Context) []string {
	paths := slices.Clone(s.Settings.Backups)
	// Without a directory there are only the settings' paths.
	directory, _ := server.QueryDirectory.Ask(ctx, s.Call)
	for _, place := range directory {
		if place.Kind == "backup" {
			paths = append(paths, place.Path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
