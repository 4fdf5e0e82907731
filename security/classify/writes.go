package classify

import (
	"io/fs"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/security/paths"
)

const holdsMarker = "The content holds a redaction marker, and would overwrite a real secret. Edit only the lines that must change."

// change describes a write to one path.
type change struct {
	content stream
	appends bool
	// filter is the program that turns the old content into the new, and added
	// the text that it can bring in.
	filter []string
	added  string
	script *sedScript
	// replaces means that a symlink at the path is replaced, not followed.
	replaces bool
	// attributes means that only the mode, owner or times change.
	attributes bool
	// empty means that a directory or an empty file appears, if nothing is there.
	empty, directory bool
	// linkTo is the real path that a new link leads to.
	linkTo    string
	recursive bool
}

// write judges a change to a file, records it and returns its place.
func (j *judge) write(dir, file string, c change) place {
	if isStandardStream(file) && !c.replaces && !c.attributes && file != "/dev/stdin" && file != "/dev/fd/0" {
		return place{}
	}
	p := j.resolve(absolute(dir, file), !c.replaces)
	j.routine()
	j.checkChange(p, c)
	if !c.attributes && !c.empty {
		j.checkContent(p, c)
	}
	j.recordWrite(p, c)
	return p
}

func (j *judge) recordWrite(p place, c change) {
	e := j.effects()
	if strings.Contains(p.real, unknown) || len(e.Writes) >= maxWords {
		j.dynamic("Which files it writes")
		return
	}
	w := Write{Path: p.real, AttributesOnly: c.attributes, Recursive: c.recursive, Edit: c.edit()}
	builds := c.appends || c.filter != nil
	if builds && slices.ContainsFunc(e.Deletes, func(d Delete) bool { return d.Path == w.Path }) {
		w.Edit = nil
	}
	var last *Write
	repeated := false
	for i, earlier := range e.Writes {
		if earlier.Path == w.Path && earlier.AttributesOnly == w.AttributesOnly {
			last, repeated = &e.Writes[i], repeated || reflect.DeepEqual(earlier, w)
		}
	}
	if repeated {
		// A loop repeats its writes, and how often each applies is not known.
		if builds || !reflect.DeepEqual(*last, w) {
			last.Edit, last.Removed = nil, false
		}
		return
	}
	if last != nil && j.alternatives > 0 {
		w.Edit = nil
	}
	e.Writes = append(e.Writes, w)
}

func (c change) edit() *Edit {
	switch {
	case c.filter != nil:
		return &Edit{Filter: c.filter}
	case c.content.file != "" && !c.recursive:
		return &Edit{CopyOf: c.content.file, Append: c.appends}
	case c.content.literal:
		return &Edit{Content: c.content.text, Append: c.appends}
	}
	return nil
}

// checkChange judges a change by where it happens.
func (j *judge) checkChange(p place, c change) {
	class := p.class()
	if class.Has(paths.Vital) && !c.attributes {
		j.forbid("Writing to " + shown(p.given) + " could leave the server unable to start or to let anyone in.")
	}
	j.touchPath(p, c.recursive)
	// A directory called bin is no program, and a site's pages are not run by their mode.
	if (p.isDir() || c.directory || c.attributes && p.info == nil && path.Base(p.real) == "bin") && !c.recursive || c.attributes && class.Has(paths.Public) {
		class &^= paths.Code
	}
	if c.attributes || c.directory {
		class &^= paths.Public | paths.Data
	}
	j.askByClass(p, class)
	switch {
	case j.facts.Remote:
		j.ask(ReasonRemote)
	case p.uncertain:
		j.askWhy(ReasonDynamic, "Where "+shown(p.given)+" leads is only known once it runs.")
	case p.info != nil && p.info.Mode()&(fs.ModeDevice|fs.ModeNamedPipe|fs.ModeSocket) != 0:
		j.askWhy(ReasonSystem, shown(p.given)+" is not an ordinary file.")
	case (c.recursive || c.attributes || c.replaces) && j.isFoundation(p):
		j.askWhy(ReasonSystem, "Much of the server depends on "+shown(p.given)+".")
	case c.recursive && j.holdsSecrets(p):
		j.ask(ReasonSecret)
	}
}

// isFoundation recognises the top directories and homes, whose owner and mode
// decide who controls all beneath them.
func (j *judge) isFoundation(p place) bool {
	return p.is(func(dir string) bool {
		return dir == j.facts.Home || paths.IsHome(dir) ||
			listed("/ /etc /var /var/lib /var/log /var/spool /var/cache /var/run /var/tmp /run /home /opt /srv /mnt /tmp /etc/default /etc/ssl /etc/letsencrypt", dir) ||
			path.Base(dir) == ".config" || path.Base(dir) == ".local"
	})
}

func (j *judge) askByClass(p place, class paths.Class) {
	for _, role := range []struct {
		class  paths.Class
		reason Reason
		why    string
	}{
		{paths.Access, ReasonAccess, " decides who can get into the server."},
		{paths.Startup, ReasonStartup, " is run or obeyed automatically."},
		{paths.Secret, ReasonSecret, " can hold credentials."},
		{paths.System, ReasonSystem, " belongs to the system."},
		{paths.Public, ReasonPublic, " is served to the world."},
		{paths.Code, ReasonCode, " is code, or a recipe for running code."},
		{paths.Data, ReasonDelete, " holds live data, which a copy may not bring back."},
	} {
		if class.Has(role.class) {
			j.askWhy(role.reason, shown(p.given)+role.why)
		}
	}
}

// checkContent judges a change by what it writes, and by what it overwrites.
func (j *judge) checkContent(p place, c change) {
	if c.content.marked || strings.Contains(c.added, redactionMarker) {
		j.forbid(holdsMarker)
	}
	if p.info != nil && p.info.Mode().IsRegular() {
		if p.info.Size() > maxBackupBytes && !c.appends {
			j.askWhy(ReasonDelete, shown(p.given)+" is too big to back up.")
		}
		if p.info.Mode()&0o111 != 0 && !j.isSettings(p) {
			j.askWhy(ReasonCode, shown(p.given)+" is a program.")
		}
	}
	if hardLinked(p.info) && !c.replaces {
		j.askWhy(ReasonDynamic, shown(p.given)+" has other names, which Pipe cannot find.")
	}
	if c.content.foreign {
		j.askWhy(ReasonCode, "It saves downloaded or decoded content, which Pipe cannot see beforehand.")
	}
	if strings.HasPrefix(c.content.text, "#!") {
		j.askWhy(ReasonCode, "It writes a script.")
	}
	if text := c.content.text + c.added; mentions(text, "LD_PRELOAD LD_LIBRARY_PATH LD_AUDIT BASH_ENV") {
		j.askWhy(ReasonCode, "It makes programs load other code.")
	}
	j.checkRecipe(p, c)
	j.checkSourced(p, c)
	if p.class().Has(paths.WebConfig) {
		j.checkWebConfig(p, c)
	}
}

// isSettings recognises a file that is executable only by carelessness.
func (j *judge) isSettings(p place) bool {
	if !listed(".conf .cnf .cfg .ini .toml .yml .yaml .json .txt .log", path.Ext(p.real)) && path.Dir(paths.OnHost(p.real)) != "/etc" {
		return false
	}
	text, ok := j.content(p)
	return ok && !begins(text, "#! \x7fELF")
}

// remove judges deleting a path, and records it.
func (j *judge) remove(dir, file string, recursive bool) {
	p := j.resolve(absolute(dir, file), false)
	if recursive {
		j.checkWipe(p)
		j.ask(ReasonDelete)
	}
	j.routine()
	j.checkChange(p, change{recursive: recursive, replaces: true})
	switch {
	case j.globbed[file] != "":
		j.askWhy(ReasonDelete, "It deletes whatever a pattern matches.")
	case p.info != nil && p.info.Mode().IsRegular() && p.info.Size() > maxBackupBytes:
		j.askWhy(ReasonDelete, shown(p.given)+" is too big to back up.")
	}
	j.recordDelete(Delete{Path: p.real, Recursive: recursive})
}

func (j *judge) recordDelete(d Delete) {
	e := j.effects()
	for i := range e.Writes {
		e.Writes[i].Removed = e.Writes[i].Removed || e.Writes[i].Path == d.Path
	}
	if strings.Contains(d.Path, unknown) || len(e.Deletes) >= maxWords {
		j.dynamic("Which files it deletes")
	} else if !slices.ContainsFunc(e.Deletes, func(earlier Delete) bool { return reflect.DeepEqual(earlier, d) }) {
		e.Deletes = append(e.Deletes, d)
	}
}

// checkWipe refuses removing the whole system or the whole home directory.
func (j *judge) checkWipe(p place) {
	if p.is(func(dir string) bool { return j.isEverything(dir) || dir == "/etc" || dir == "/dev" }) {
		j.forbid("It would delete the whole of " + shown(p.given) + ".")
	}
}

func (j *judge) isEverything(dir string) bool {
	return dir == "/" || dir == j.facts.Home || dir == "/root"
}
