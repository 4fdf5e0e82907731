package patch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/pipe-chatops/pipe/plugins/internal/statefile"
	"github.com/pipe-chatops/pipe/plugins/patch/internal/scan"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

// state outlives the process.
type state struct {
	Report scan.Report `json:"report"`
	// Installed sums up the packages and images at the last scan of everything.
	Installed string `json:"installed,omitempty"`
	// Alerted lists the urgent flaws that each subject's open alert has covered.
	Alerted map[string][]string `json:"alerted"`
	// Paused and Digests are as in remedy.Planner.
	Paused  map[string]time.Time `json:"paused"`
	Digests map[string]string    `json:"digests"`
}

func statePath(call *sdk.Call) string { return filepath.Join(call.StateDir, "state.json") }

// loadState starts afresh if the file is damaged: the next scan fills it again.
func loadState(call *sdk.Call) state {
	s, _ := statefile.Load[state](statePath(call))
	if s.Alerted == nil || s.Paused == nil || s.Digests == nil {
		s.Alerted, s.Paused, s.Digests = map[string][]string{}, map[string]time.Time{}, map[string]string{}
	}
	return s
}

func (p *plugin) update(call *sdk.Call, change func(*state)) error {
	p.saving.Lock()
	defer p.saving.Unlock()
	s := loadState(call)
	change(&s)
	return statefile.Save(statePath(call), s)
}

// installed changes whenever a package of the server's or a running image does.
func installed(ctx context.Context, call *sdk.Call) string {
	hash := sha256.New()
	// What cannot be listed is the same each time, and the scan says why.
	packages, _ := server.QueryPackages.Ask(ctx, call)
	containers, _ := server.QueryContainers.Ask(ctx, call)
	fmt.Fprintln(hash, packages)
	for _, image := range scan.RunningImages(containers) {
		fmt.Fprintln(hash, image.Name, image.Containers[0].ImageID)
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

// scan returns a report on the scope. It is the last one if nothing is seen to
// have changed and that is younger than maxAge.
func (p *plugin) scan(ctx context.Context, call *sdk.Call, scope scan.Scope, maxAge time.Duration) (scan.Report, error) {
	s, err := loadSettings(call)
	if err != nil {
		return scan.Report{}, err
	}
	select {
	case p.scanning <- struct{}{}:
		defer func() { <-p.scanning }()
	case <-ctx.Done():
		return scan.Report{}, ctx.Err()
	}
	last, now, present := loadState(call), p.now(), installed(ctx, call)
	if last.Report.Incomplete {
		maxAge /= 10
	}
	known := last.Report.Within(scope)
	if age := now.Sub(last.Report.At); age >= 0 && age < maxAge && present == last.Installed && (len(known.Subjects) > 0 || !scope.IsTarget()) {
		return known, nil
	}
	scanner := scan.Scanner{Call: call, OSVURL: s.OSVURL, KEVURL: s.KEVURL, AppDirs: s.AppDirs}
	report, err := scanner.Scan(ctx, scope, now)
	if err := errors.Join(err, ctx.Err()); err != nil {
		return report, err
	}
	// A full disk is no reason to withhold the result.
	_ = p.update(call, func(s *state) {
		if s.Report = s.Report.With(scope, report); scope == "" {
			s.Installed = present
		}
	})
	return report.Within(scope), nil
}
