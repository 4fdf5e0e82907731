package classify

import (
	"path"
	"strings"

	"github.com/pipe-chatops/pipe/security/paths"
)

// ReadFile judges the file tool's reading of a path. The one entry in
// Effects.Reads has no symlink in it: open that, following none.
func ReadFile(file string, facts Facts) Result {
	j := newJudge(facts)
	j.guarded(func() {
		if p, ok := j.toolPath(file); ok {
			j.checkRead(p)
			j.effects().Reads = []string{p.real}
		}
	})
	return j.result
}

// WriteFile judges the file tool's replacing a file's content. The one entry
// in Effects.Writes has no symlink in it: write that, following none.
func WriteFile(file, content string, facts Facts) Result {
	j := newJudge(facts)
	j.guarded(func() {
		p, ok := j.toolPath(file)
		if !ok {
			return
		}
		c := change{content: stream{text: content, literal: true, marked: strings.Contains(content, redactionMarker)}}
		j.routine()
		if j.inWorkshop(p) && !c.content.marked {
			j.touchPath(p, false)
			j.askInWorkshop()
			j.askByClass(p, p.class()&(paths.Startup|paths.Access))
		} else {
			j.checkChange(p, c)
			j.checkContent(p, c)
		}
		j.recordWrite(p, c)
	})
	return j.result
}

func (j *judge) inWorkshop(p place) bool {
	if j.facts.Workshop == "" || j.facts.Remote || p.uncertain || p.class().Has(paths.Vital) {
		return false
	}
	real := j.resolve(j.facts.Workshop, true).real
	return paths.Within(p.real, real) && (paths.Within(p.given, j.facts.Workshop) || paths.Within(p.given, real))
}

// toolPath resolves a file tool's path, and refuses those beyond its reach.
func (j *judge) toolPath(file string) (place, bool) {
	j.part = file
	if file == "" || strings.ContainsFunc(file, isControl) {
		j.forbid("The path is empty or holds control characters.")
		return place{}, false
	}
	if file == "~" || strings.HasPrefix(file, "~/") {
		file = j.facts.Home + file[1:]
	}
	file = absolute(j.facts.Dir, file)
	if root := path.Clean(j.facts.Root); path.IsAbs(root) && root != "/" && paths.Within(file, root) {
		file = "/" + strings.TrimPrefix(file, root)
	}
	p := j.resolve(file, true)
	if p.class().Has(paths.Closed) {
		j.forbid("The file tools do not open " + shown(p.real) + ": they keep out of SSH keys, password hashes, programs, /boot, /dev, /proc, /sys and /var/spool.")
		return p, false
	}
	return p, true
}
