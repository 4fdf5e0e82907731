package patch

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/plugins/patch/internal/remedy"
	"github.com/pipe-chatops/pipe/plugins/patch/internal/scan"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

func (p *plugin) cleanup(ctx context.Context, call *sdk.Call, r request) (sdk.Reply, error) {
	if call.Resume != nil {
		var before []server.Disk
		_ = json.Unmarshal(call.Resume.State, &before) // Without them, no gain is claimed.
		return cleaned(ctx, call, r, before, call.Resume.Outcome), nil
	}
	if r.scope != "" {
		return sdk.Reply{}, errors.New("A clean-up covers this server and takes no scope. Use /cleanup or /cleanup --dry-run.")
	}
	if err := mayChange(call.Caller); err != nil {
		return sdk.Reply{}, err
	}
	workshop, err := server.QueryWorkshop.Ask(ctx, call)
	if err != nil {
		return sdk.Reply{}, err
	}
	step, found := remedy.Cleanup(ctx, scan.Reader{Call: call}, workshop.NoDocker == "", p.now())
	if !found {
		return sdk.Reply{Text: sdk.Escape("There is no package cache here that Pipe knows how to clean. " + workshop.NoDocker)}, nil
	}
	before := disks(ctx, call)
	outcome := call.Do(ctx, sdk.Plan{Title: "Free disk space", Steps: []sdk.Action{step}, DryRun: r.dryRun})
	if outcome.Status == sdk.Pending {
		state, err := json.Marshal(before)
		return sdk.Reply{State: state}, err
	}
	return cleaned(ctx, call, r, before, outcome), nil
}

func cleaned(ctx context.Context, call *sdk.Call, r request, before []server.Disk, outcome sdk.Outcome) sdk.Reply {
	if outcome.Status != sdk.Done {
		return outcome.Reply()
	}
	page := show.Page{ForModel: r.forModel}
	page.Say("Cleaned up" + cleanupCaveat(outcome.Last().Output) + ".")
	var lines []string
	for _, disk := range disks(ctx, call) {
		line := disk.Mount + ": " + show.Usage(disk.Space)
		for _, was := range before {
			if was.Mount == disk.Mount && was.Space.Used > disk.Space.Used {
				line += ", " + show.Bytes(was.Space.Used-disk.Space.Used) + " less than before"
			}
		}
		lines = append(lines, line)
	}
	page.Items(lines, 5)
	if workshop, _ := server.QueryWorkshop.Ask(ctx, call); workshop.NoDocker != "" {
		page.Say("Images and build cache were not cleaned. " + workshop.NoDocker)
	}
	page.Say("Logs, volumes and your tagged images are never removed this way.")
	return page.Reply()
}

func cleanupCaveat(output string) string {
	if failed := remedy.NotCleaned(output); len(failed) > 0 {
		return ", except " + strings.Join(failed, ", ")
	}
	return ""
}

// disks returns none if they cannot be read.
func disks(ctx context.Context, call *sdk.Call) []server.Disk {
	host, _ := server.QueryHost.Ask(ctx, call)
	return slices.DeleteFunc(host.Disks, func(disk server.Disk) bool { return disk.Type == "tmpfs" })
}
