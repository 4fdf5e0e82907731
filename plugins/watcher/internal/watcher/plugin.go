// Package watcher is the plugin's surface: its job, commands, tools and sections.
package watcher

import (
	"context"
	"time"

	"github.com/pipe-chatops/pipe/plugins/watcher/internal/check"
	"github.com/pipe-chatops/pipe/sdk"
)

// Plugin returns the watcher, which reads the time from now.
func Plugin(now func() time.Time) sdk.Plugin {
	handler := func(run func(context.Context, *check.Survey) (sdk.Reply, error)) sdk.Handler {
		return func(ctx context.Context, call *sdk.Call) (sdk.Reply, error) {
			return run(ctx, check.NewSurvey(ctx, call, now()))
		}
	}
	return sdk.Plugin{
		Name:        "watcher",
		Description: "Checks the server, raises alerts and keeps its history",
		Grants:      sdk.Grants{Actions: []sdk.Kind{sdk.KindInspect}, Lists: []sdk.List{sdk.ListDirectory}, Notify: true},
		Settings:    sdk.SchemaOf[check.Settings](),
		Jobs: []sdk.Job{{Name: "round", Every: 2 * time.Minute, Setting: "interval", Run: func(ctx context.Context, call *sdk.Call) error {
			return check.Round(ctx, check.NewSurvey(ctx, call, now()))
		}}},
		Sections: []sdk.Section{
			{Page: sdk.PageStatus, Run: handler(status)},
			{Page: sdk.PageReport, Run: handler(report)},
			{Page: sdk.PageAudit, Run: handler(auditSection)},
		},
		Commands: []sdk.Command{
			{Name: "alerts", Help: "List the watcher's open alerts", Immediate: true, Run: handler(alerts)},
			{Name: "health", Help: "Check sites, certificates and backups now", Immediate: true, Run: handler(health)},
			{Name: "changes", Usage: "[24h|3d]", Help: "Show what changed on the server", Immediate: true, Run: handler(changes)},
			{Name: "chart", Usage: "[load|cpu|ram|disk] [24h|7d]", Help: "Draw load, memory and disks", Immediate: true, Run: handler(drawChart)},
		},
		Tools: []sdk.Tool{
			tool(now, "system_stats", "CPU, load, memory, disks and inodes, failed services, containers, top processes and open alerts of this server, now.", systemStats),
			tool(now, "network_info", "Listening ports with their owners, interfaces, and served domains with their routes. It can probe a served domain's HTTP, certificate and DNS.", networkInfo),
			tool(now, "server_history", "What changed on this server (packages, containers, services, ports, cron, accounts, keys, settings) and how load, memory and disks moved. Use it early when something worked before.", serverHistory),
		},
	}
}

func tool[Args any](now func() time.Time, name, description string, run func(context.Context, *check.Survey, Args) (sdk.Reply, error)) sdk.Tool {
	return sdk.NewTool(name, description, func(ctx context.Context, call *sdk.Call, args Args) (sdk.Reply, error) {
		return run(ctx, check.NewSurvey(ctx, call, now()), args)
	}).InGroup("core")
}
