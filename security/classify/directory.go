package classify

import (
	"path"

	"github.com/pipe-chatops/pipe/security/paths"
)

// Directory judges handing a whole directory to code that Pipe cannot read: a
// container or a clone. The one entry in Effects.Writes has no symlink in it.
//
// Only a project, which lies directly in the workshop, is routine. A deeper
// directory is not, as the project's own code could swap it for a link.
func Directory(dir string, facts Facts) Result {
	j := newJudge(facts)
	j.guarded(func() {
		p, ok := j.toolPath(dir)
		if !ok {
			return
		}
		j.routine()
		j.touchPath(p, true)
		j.effects().Writes = []Write{{Path: p.real, Recursive: true}}
		switch {
		case j.result.Has(ReasonPipe):
			j.forbid(shown(p.real) + " holds Pipe's own files, which no container or clone is given.")
		case p.uncertain:
			j.forbid("Where " + shown(p.given) + " leads cannot be told.")
		case j.inWorkshop(p) && path.Dir(p.real) == j.resolve(j.facts.Workshop, true).real:
			j.askInWorkshop()
		case j.holdsSystem(p):
			j.forbid(shown(p.real) + " belongs to the system or holds credentials, so no container or clone is given it.")
		default:
			j.askWhy(ReasonCode, shown(p.real)+" is not a project in the workshop.")
		}
	})
	return j.result
}

// askInWorkshop is for work that the workshop would otherwise allow unasked.
func (j *judge) askInWorkshop() {
	if j.facts.WorkshopAsks {
		j.askWhy(ReasonRule, "workshop.autonomy is off, so all work in the workshop asks.")
	}
}

func (j *judge) holdsSystem(p place) bool {
	class := p.class()
	// Applications are commonly kept in these, among the system's own files.
	if p.is(isApplicationDir) {
		class &^= paths.System
	}
	return class.Has(paths.System|paths.Access|paths.Startup|paths.Secret|paths.Vital|paths.Data) || j.isFoundation(p) || j.holdsSecrets(p) ||
		p.is(func(dir string) bool {
			return paths.Within(dir, "/etc") || paths.Within(dir, "/run") || paths.Within(dir, "/var/log")
		})
}

func isApplicationDir(dir string) bool {
	return paths.Within(path.Dir(dir), "/usr/src") || paths.Within(path.Dir(dir), "/usr/local/src")
}
