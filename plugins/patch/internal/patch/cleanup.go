package patch

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/plugins/patch/internal/remedy"
	"github.com/pipe-chatops/pipe/plugins/patch/internal/scan"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

func (p *plugin) cleanup(ctx context.Context, call *sdk.Call, r request) (sdk.Reply, error) {
	if call.Resume != nil {
		before, _ := strconv.ParseUint(string(call.Resume.State), 10, 64) // With 0, no gain is claimed.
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
	before, _ := diskUse(ctx, call)
	outcome := call.Do(ctx, sdk.Plan{Title: "Free disk space", Steps: []sdk.Action{step}, DryRun: r.dryRun})
	if outcome.Status == sdk.Pending {
		return sdk.Reply{State: strconv.AppendUint(nil, before, 10)}, nil
	}
	return cleaned(ctx, call, r, before, outcome), nil
}

func cleaned(ctx context.Context, call *sdk.Call, r request, before uint64, outcome sdk.Outcome) sdk.Reply {
	if outcome.Status != sdk.Done {
		return outcome.Reply()
	}
	page := show.Page{ForModel: r.forModel}
	text := "Cleaned up" + cleanupCaveat(outcome.Last().Output) + "."
	after, disks := diskUse(ctx, call)
	if len(disks) > 0 {
		text += " The disks hold " + show.Bytes(before-min(before, after)) + " less than before."
	}
	page.Say(text)
	page.Items(disks, 5)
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

// diskUse returns the bytes in use and a line for each disk, or nothing if they cannot be read.
func diskUse(ctx context.Context, call *sdk.Call) (used uint64, lines []string) {
	host, _ := server.QueryHost.Ask(ctx, call)
	for _, disk := range host.Disks {
		used += disk.Space.Used
		lines = append(lines, fmt.Sprintf("%s: %s", disk.Mount, show.Usage(disk.Space)))
	}
	return used, lines
}
