package patch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/plugins/patch/internal/remedy"
	"github.com/pipe-chatops/pipe/plugins/patch/internal/scan"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

// pause is how long an attempt that did not help is left out.
const pause = 24 * time.Hour

// attempt is what the report after a patch needs, also across an approval.
type attempt struct {
	Plan    remedy.Plan `json:"plan"`
	Fixable int         `json:"fixable"`
}

func (p *plugin) patch(ctx context.Context, call *sdk.Call, r request) (sdk.Reply, error) {
	var a attempt
	if call.Resume != nil {
		if err := json.Unmarshal(call.Resume.State, &a); err != nil {
			return call.Resume.Outcome.Reply(), nil
		}
		return p.conclude(ctx, call, r, a, call.Resume.Outcome)
	}
	if err := mayChange(call.Caller); err != nil {
		return sdk.Reply{}, err
	}
	if !p.patching.TryLock() {
		return sdk.Reply{}, errors.New("Another patch is under way. Wait for its report.")
	}
	defer p.patching.Unlock()

	call.Progress("Scanning")
	report, err := p.scan(ctx, call, r.scope, 0)
	if err != nil {
		return sdk.Reply{}, err
	}
	if a.Plan, err = p.plan(ctx, call, report, r); err != nil {
		return sdk.Reply{}, err
	}
	a.Fixable = tally(report).fixable
	if len(a.Plan.Parts) == 0 {
		page := show.Page{ForModel: r.forModel}
		page.Say("Nothing was changed. " + verdict(report))
		writeOmissions(&page, a.Plan.Skipped, gaps(report))
		return page.Reply(), nil
	}
	title := "Patch " + flaws(a.Fixable)
	call.Progress(title)
	outcome := call.Do(ctx, sdk.Plan{Title: title, Steps: a.Plan.Steps(), DryRun: r.dryRun})
	switch outcome.Status {
	case sdk.Previewed:
		return preview(a, report, outcome, r), nil
	case sdk.Pending:
		state, err := json.Marshal(a)
		return sdk.Reply{State: state}, err
	default:
		return p.conclude(ctx, call, r, a, outcome)
	}
}

func (p *plugin) plan(ctx context.Context, call *sdk.Call, report scan.Report, r request) (remedy.Plan, error) {
	s, err := loadSettings(call)
	if err != nil {
		return remedy.Plan{}, err
	}
	workshop, err := server.QueryWorkshop.Ask(ctx, call)
	if err != nil {
		return remedy.Plan{}, err
	}
	last := loadState(call)
	maps.DeleteFunc(last.Paused, func(_ string, since time.Time) bool { return r.again || p.now().Sub(since) > pause })
	planner := remedy.Planner{
		Reader: scan.Reader{Call: call}, Now: p.now(), HubURL: s.HubURL, NoDocker: workshop.NoDocker, Workshop: workshop.Dir,
		Images: map[string]string{}, Paused: last.Paused, Digests: last.Digests,
	}
	maps.Copy(planner.Images, workshop.Images)
	maps.Copy(planner.Images, s.Images)
	return planner.Plan(ctx, report), nil
}

func preview(a attempt, report scan.Report, outcome sdk.Outcome, r request) sdk.Reply {
	page := show.Page{ForModel: r.forModel}
	page.Say("Dry run; nothing was changed. " + verdict(report))
	page.Heading("The plan")
	for _, part := range a.Plan.Parts {
		page.Item(part.Line())
	}
	writeOmissions(&page, a.Plan.Skipped, gaps(report))
	reply := page.Reply()
	reply.Verbatim = outcome.Message
	if !r.forModel {
		reply.Buttons = withPatchButton(reply, report, r.scope).Buttons[:1]
	}
	return reply
}

func writeOmissions(page *show.Page, skipped, unknown []string) {
	if len(skipped) > 0 {
		page.Heading("Left out")
		page.Items(skipped, 15)
	}
	if len(unknown) > 0 {
		page.Heading("Not checked")
		page.Items(unknown, 10)
	}
}

// conclude scans again, since only that shows what a patch has fixed.
func (p *plugin) conclude(ctx context.Context, call *sdk.Call, r request, a attempt, outcome sdk.Outcome) (sdk.Reply, error) {
	if outcome.Status != sdk.Done && outcome.Status != sdk.Failed {
		return outcome.Reply(), nil
	}
	call.Progress("Scanning again")
	report, err := p.scan(ctx, call, r.scope, 0)
	if err != nil {
		return sdk.Reply{}, fmt.Errorf("the patch has ended (%s), but the scan after it failed: %w", outcome.Status, err)
	}
	page := show.Page{ForModel: r.forModel}
	if outcome.Status == sdk.Done {
		page.Heading("Patch finished")
	} else {
		page.Heading("Patch stopped")
	}
	fruitless := writeParts(&page, a.Plan.Parts, outcome, report)
	page.Say(fmt.Sprintf("Before: %s to fix. Now: %s", flaws(a.Fixable), verdict(report)))
	writeFindings(&page, report, r)
	writeOmissions(&page, a.Plan.Skipped, nil)
	for _, advice := range afterwards(ctx, call, a.Plan, report) {
		page.Say(advice)
	}
	err = p.update(call, func(s *state) {
		maps.DeleteFunc(s.Paused, func(_ string, since time.Time) bool { return p.now().Sub(since) > pause })
		for _, key := range fruitless {
			s.Paused[key] = p.now()
		}
		for _, part := range a.Plan.Parts {
			if part.Digest != "" {
				s.Digests[part.Image] = part.Digest
			}
		}
		_ = s.resolveAlerts(ctx, call) // The next round tries again.
	})
	if err != nil {
		page.Say("The result could not be saved: " + err.Error())
	}
	return page.Reply(), nil
}

// writeParts says what came of each part, and returns the keys of those that did not help.
func writeParts(page *show.Page, parts []remedy.Part, outcome sdk.Outcome, after scan.Report) (fruitless []string) {
	succeeded := len(outcome.Results)
	if outcome.Last().Failure != "" {
		succeeded--
	}
	start := 0
	for _, part := range parts {
		end := start + len(part.Steps)
		switch {
		case succeeded < start:
			page.Item("Not run: " + part.Line())
		case succeeded < end:
			page.Item("Failed: " + part.Line() + ". " + outcome.Message)
			// A plan that could not even start says nothing about its first part.
			if len(outcome.Results) > 0 {
				fruitless = append(fruitless, part.Key)
			}
		case part.Fruitless(after):
			page.Item("Did not help: " + part.Line() + ". The fixed version may not be on offer there yet.")
			fruitless = append(fruitless, part.Key)
		default:
			page.Item("Done: " + part.Line() + cleanupCaveat(outcome.Results[end-1].Output))
		}
		start = end
	}
	return fruitless
}

// afterwards says what is still needed for the fixes to take effect.
func afterwards(ctx context.Context, call *sdk.Call, plan remedy.Plan, report scan.Report) (advice []string) {
	var apps bool
	for _, subject := range report.Subjects {
		if !slices.ContainsFunc(plan.Parts, func(part remedy.Part) bool { return part.Subject == subject.Title() }) {
			continue
		}
		switch subject.Kind {
		case scan.Server:
			if reboot, err := server.QueryReboot.Ask(ctx, call); err != nil {
				advice = append(advice, "Whether a reboot is due is unknown: "+show.Why(err)+".")
			} else if reboot.Since.IsZero() {
				advice = append(advice, "No reboot is due. A running service keeps its old libraries until it restarts.")
			} else {
				advice = append(advice, "A reboot is due: the fixes take full effect only after it.")
			}
		case scan.Targets:
			if _, err := (scan.Reader{Call: call}).Run(ctx, subject.Name, "test -e /run/reboot-required"); err == nil {
				advice = append(advice, "A reboot is due on "+subject.Name+".")
			}
		default:
			apps = apps || subject.Kind == scan.Apps
		}
	}
	if apps {
		advice = append(advice, "An application that was not rebuilt above runs its old dependencies until you install and restart it.")
	}
	return advice
}
