package fuse

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/fuse/internal/shell"
	"github.com/pipe-chatops/pipe/security/classify"
)

const (
	unitDir = "/etc/systemd"
	// An older edit was probably loaded by other means, and is not the suspect.
	earlierWithin = time.Hour
)

// service is something that reads its configuration only when told to.
type service struct {
	Name  string   `json:"name"`
	Roots []string `json:"roots,omitempty"`
	// Unit is set if systemd runs it.
	Unit   string  `json:"unit,omitempty"`
	Reload command `json:"reload"`
}

func (s service) owns(file string) bool { return withinAny(file, s.Roots) }

func (p *planner) unitService(unit, verb string) service {
	server := serverNamed(unit)
	file := unitDir + "/system/" + unit + ".service"
	return service{
		Name: server.units[0], Unit: unit, Roots: append(server.roots, file, file+".d"),
		Reload: command{Text: p.Work.privileged(shell.Join("systemctl", verb, unit))},
	}
}

func (p *planner) directService(server server) service {
	return service{Name: server.units[0], Roots: server.roots, Reload: command{Text: p.Work.privileged(server.reload)}}
}

// running returns the service that a known server is, if it runs or has crashed.
func (p *planner) running(ctx context.Context, server server) (service, bool) {
	for _, unit := range server.units {
		if p.machine.unitWanted(ctx, unit) {
			return p.unitService(unit, "reload-or-restart"), true
		}
	}
	if server.reload == "" {
		return service{}, false
	}
	if server.process != "" {
		if _, err := p.machine.output(ctx, shell.Join("pgrep", "-x", server.process), nil); err != nil {
			return service{}, false
		}
	}
	return p.directService(server), true
}

// planServerConfig covers a change to a known server's files.
func (p *planner) planServerConfig(ctx context.Context, server server) {
	if server.validator != "" {
		p.addValidator(ctx, p.validator(server.validator, server.script))
	}
	p.probeSites = p.probeSites || server.web
	if server.gatekeeper {
		p.Work.Guarded = true
		if s, ok := p.running(ctx, server); ok {
			p.Work.Exposed = append(p.Work.Exposed, s)
		}
	}
}

func (p *planner) planServices(ctx context.Context, effects classify.Effects) {
	for _, op := range effects.Services {
		unit := strings.TrimSuffix(op.Name, ".service")
		server := serverNamed(unit)
		switch op.Verb {
		case "start", "restart", "reload", "try-restart", "reload-or-restart", "try-reload-or-restart", "force-reload", "graceful":
			p.planLoad(ctx, op, unit, server, !mayRepair(effects))
		case "stop", "kill", "quit":
			p.stops = true
			p.probeSites = p.probeSites || server.web
			p.Work.Guarded = p.Work.Guarded || server.gatekeeper
			p.holdState(ctx, state{Kind: unitActivity, Subject: unit})
		case "enable", "disable", "mask", "unmask":
			p.holdState(ctx, state{Kind: unitEnablement, Subject: unit})
		}
	}
}

// mayRepair reports whether the change could mend a configuration before loading it.
func mayRepair(e classify.Effects) bool {
	return len(e.Writes)+len(e.Deletes)+len(e.Repos) > 0 || e.Opaque || e.Packages
}

func (p *planner) planLoad(ctx context.Context, op classify.ServiceOp, unit string, server server, blocks bool) {
	if server.validator != "" {
		validator := p.validator(server.validator, server.script)
		validator.Blocks, validator.OnlyBefore = blocks, blocks
		p.addValidator(ctx, validator)
	}
	// Any service may be what stands behind a site.
	p.probeSites = true
	if op.Direct && server.reload != "" {
		p.addLoad(p.directService(server))
		return
	}
	verb := "restart"
	if strings.Contains(op.Verb, "reload") {
		verb = "reload-or-restart"
	}
	loaded := p.unitService(unit, verb)
	loaded.Roots = append(loaded.Roots, p.machine.unitFiles(ctx, unit)...)
	p.addLoad(loaded)
	p.checkUnit(ctx, unit, !strings.HasPrefix(op.Verb, "try-"))
	if op.Verb == "start" {
		p.holdState(ctx, state{Kind: unitActivity, Subject: unit})
	}
	if server.gatekeeper && server.units[0] != "ssh" {
		p.Work.Guarded = true
	}
}

func (p *planner) addLoad(s service) {
	if !slices.ContainsFunc(p.Work.Loads, func(other service) bool { return other.Name == s.Name }) {
		p.Work.Loads = append(p.Work.Loads, s)
	}
}

// planEarlier finds the edits that take effect only with this change. If the
// service then fails, they are what has to be put back.
func (p *planner) planEarlier(ctx context.Context) {
	if len(p.Work.Loads) == 0 {
		return
	}
	records, _ := p.fuse.records()
	waiting := slices.Clone(p.Work.Loads)
	for _, r := range records {
		if r.Target != p.Target || time.Since(r.Time) > earlierWithin {
			continue
		}
		if r.Status == Done {
			waiting = slices.DeleteFunc(waiting, r.loads)
		}
		i := slices.IndexFunc(waiting, r.edits)
		if i < 0 || !r.Undoable || r.Undoes != "" {
			continue
		}
		// A later edit of the same file has been counted, so it need not match.
		if len(p.Work.Earlier) == 0 && len(p.machine.editedSince(ctx, r)) > 0 {
			continue
		}
		p.Work.Earlier = append(p.Work.Earlier, r.ID)
		p.Work.Guarded = p.Work.Guarded || serverNamed(waiting[i].Name).gatekeeper
		p.note("This loads change %s (%s), which is put back if the checks fail.", r.ID, listed(r.Paths))
	}
}

func (r *record) loads(s service) bool {
	return slices.ContainsFunc(r.Work.Loads, func(loaded service) bool { return loaded.Name == s.Name })
}

func (r *record) edits(s service) bool { return slices.ContainsFunc(r.Paths, s.owns) }
