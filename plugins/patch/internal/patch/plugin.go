// Package patch is the plugin's surface: its commands, tool, job and sections.
package patch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/plugins/patch/internal/feed"
	"github.com/pipe-chatops/pipe/plugins/patch/internal/remedy"
	"github.com/pipe-chatops/pipe/plugins/patch/internal/scan"
	"github.com/pipe-chatops/pipe/sdk"
)

type settings struct {
	OSVURL string `json:"osv_url,omitempty"`
	KEVURL string `json:"kev_url,omitempty"`
	HubURL string `json:"hub_url,omitempty"`
	// MaxAge is how old a scan may get while nothing is seen to change.
	MaxAge  sdk.Duration `json:"max_age,omitempty"`
	AppDirs []string     `json:"app_dirs,omitempty"`
	// Images replace, by language, those in which package managers run.
	Images map[string]string `json:"images,omitempty"`
}

func loadSettings(call *sdk.Call) (settings, error) {
	s, err := sdk.Settings(call, settings{
		MaxAge: sdk.Duration(6 * time.Hour), AppDirs: []string{"/opt", "/srv", "/var/www", "/home", "/root"},
		Images: map[string]string{"rust": "rust:1-slim", "ruby": "ruby:3-slim", "composer": "composer:2"},
	})
	s.OSVURL, s.KEVURL, s.HubURL = cmp.Or(s.OSVURL, feed.OSVURL), cmp.Or(s.KEVURL, feed.KEVURL), cmp.Or(s.HubURL, remedy.HubURL)
	for _, dir := range s.AppDirs {
		if err == nil && !scan.PlainPath(dir) {
			err = fmt.Errorf("plugins.patch.app_dirs in Pipe's config has %q; use plain, absolute directories below /", dir)
		}
	}
	return s, err
}

type plugin struct {
	now func() time.Time
	// scanning is held for a scan, saving for a change to the state file, and patching for a patch.
	scanning         chan struct{}
	saving, patching sync.Mutex
}

// Plugin returns the plugin, which reads the time from now.
func Plugin(now func() time.Time) sdk.Plugin {
	p := &plugin{now: now, scanning: make(chan struct{}, 1)}
	return sdk.Plugin{
		Name:        "patch",
		Description: "Finds vulnerable packages, patches them and frees disk space",
		Grants: sdk.Grants{
			Actions: []sdk.Kind{sdk.KindCommand, sdk.KindReadFile, sdk.KindFetch, sdk.KindContainer, sdk.KindInspect},
			Hosts:   []string{feed.OSVHost, feed.KEVHost, remedy.HubHost}, Lists: []sdk.List{sdk.ListTargets, sdk.ListDirectory},
			Notify: true, Preapproved: true,
		},
		Settings: sdk.SchemaOf[settings](),
		Jobs:     []sdk.Job{{Name: "scan", Every: 15 * time.Minute, Setting: "interval", Run: p.watch}},
		Sections: []sdk.Section{{Page: sdk.PageReport, Run: p.reportSection}, {Page: sdk.PageAudit, Run: p.auditSection}},
		Commands: []sdk.Command{
			{Name: "vulns", Usage: "[server|apps|images|TARGET] [--all]", Help: "List known vulnerabilities", Immediate: true, Run: typed(p.vulns, "--all")},
			{Name: "patch", Usage: "[server|apps|images|TARGET] [--dry-run]", Help: "Install security fixes, without asking again", AdminOnly: true, Run: typed(p.patch, "--dry-run", "--again")},
			{Name: "cleanup", Usage: "[--dry-run]", Help: "Free disk space: caches, old kernels, untagged images", AdminOnly: true, Run: typed(p.cleanup, "--dry-run")},
		},
		Tools: []sdk.Tool{sdk.NewTool("security_patch",
			"Scan system packages, running images, application lockfiles and SSH targets for known vulnerabilities, or install the fixes and scan again. "+
				"Code builds the commands; prefer it to running a package manager yourself. It also frees disk space safely.", p.tool).InGroup("security")},
	}
}

// request is what a person or the model asks for.
type request struct {
	scope              scan.Scope
	dryRun, again, all bool
	forModel           bool
}

type operation func(ctx context.Context, call *sdk.Call, r request) (sdk.Reply, error)

// typed parses a scope and the given options.
func typed(run operation, options ...string) sdk.Handler {
	return func(ctx context.Context, call *sdk.Call) (sdk.Reply, error) {
		var r request
		flags := map[string]*bool{"--dry-run": &r.dryRun, "--again": &r.again, "--all": &r.all}
		// Phones turn two hyphens into a dash.
		for word := range strings.FieldsSeq(strings.ReplaceAll(call.Text, "—", "--")) {
			switch {
			case slices.Contains(options, word):
				*flags[word] = true
			case word[0] == '-' || r.scope != "":
				return sdk.Reply{}, fmt.Errorf("%q is not understood, so nothing was done. The options are: %s", word, strings.Join(options, " "))
			default:
				r.scope = scan.Scope(word)
			}
		}
		return run(ctx, call, r)
	}
}

type toolArgs struct {
	Operation string `json:"operation" jsonschema:"scan, plan (show what patch would do), patch or cleanup"`
	Scope     string `json:"scope,omitempty" jsonschema:"server, apps, images, targets or one SSH target's name; by default everything"`
}

func (p *plugin) tool(ctx context.Context, call *sdk.Call, args toolArgs) (sdk.Reply, error) {
	run := map[string]operation{"scan": p.vulns, "plan": p.patch, "patch": p.patch, "cleanup": p.cleanup}[args.Operation]
	if run == nil {
		return sdk.Reply{}, fmt.Errorf("unknown operation %q: use scan, plan, patch or cleanup", args.Operation)
	}
	return run(ctx, call, request{scope: scan.Scope(args.Scope), dryRun: args.Operation == "plan", forModel: true})
}

// mayChange spares a scan whose plan the core would refuse.
func mayChange(caller sdk.Caller) error {
	switch {
	case !caller.Admin:
		return errors.New("Only an admin can patch or clean up. /vulns shows what there is to fix.")
	case caller.Observe:
		return errors.New("Pipe is in observe mode, so it neither patches nor cleans up. /vulns shows what there is to fix.")
	default:
		return nil
	}
}
