package classify

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/pipe-chatops/pipe/security/paths"
)

// transfer is one source and the path that it ends up at.
type transfer struct{ from, to string }

// transfers pairs the sources of cp, mv, ln or install with their destinations.
func (c *call) transfers(a arguments) []transfer {
	sources, target := a.operands, a.value("-t")
	into := a.has("-t")
	if !into && len(sources) == 1 && c.name == "ln" {
		target, into = ".", true
	} else if !into && len(sources) >= 2 {
		sources, target = sources[:len(sources)-1], sources[len(sources)-1]
		p := c.resolve(absolute(c.st.dir, target), c.name != "ln" || !a.has("-n"))
		made := slices.Contains(c.madeDirs, p.real)
		into = !a.has("-T") && (p.isDir() || made || len(sources) > 1 || strings.HasSuffix(target, "/") || p.info == nil && c.isFoundation(p))
	}
	if target == "" || len(sources) == 0 {
		c.unrecognised()
		return nil
	}
	pairs := make([]transfer, len(sources))
	for i, source := range sources {
		if pairs[i] = (transfer{source, target}); into {
			pairs[i].to = target + "/" + path.Base(source)
		}
		spares := a.has("-i -u") || c.name != "ln" && a.has("-n")
		c.unsure = c.unsure || spares && c.resolve(absolute(c.st.dir, pairs[i].to), true).info != nil
	}
	return pairs
}

func copyFiles(c *call) {
	a := c.parse(`-r|-R|--recursive -a|--archive -p --preserve? -f|--force -i -n|--no-clobber -u|--update -v|--verbose -L|--dereference -P|--no-dereference|-d
		-t|--target-directory= -T|--no-target-directory --reflink? --sparse= -x` + gnu)
	for _, t := range c.transfers(a) {
		source := c.resolve(absolute(c.st.dir, t.from), true)
		whole := a.has("-r -a") && (source.info == nil && len(path.Ext(t.from)) <= 1 || source.isDir())
		content := stream{file: c.read(c.st.dir, t.from), literal: t.from == "/dev/null"}
		p := c.write(c.st.dir, t.to, change{content: content, recursive: whole})
		c.checkCopied(source)
		if whole {
			c.readTree(c.st.dir, t.from)
			if p.info != nil || path.Base(t.from) == "." {
				c.askWhy(ReasonDelete, "It copies a directory over "+shown(p.given)+", replacing files that are not backed up.")
			}
		}
		if whole || a.has("-r -a -P") && c.resolve(absolute(c.st.dir, t.from), false).real != source.real {
			c.relink(p.real)
		}
	}
}

// checkCopied asks about sources whose copy would be more than a file's text.
func (c *call) checkCopied(source place) {
	if source.info != nil && source.info.Mode()&setID != 0 && !source.isDir() {
		c.ask(ReasonAccess)
	}
	if paths.Within(source.real, "/dev") && !paths.Within(source.real, "/dev/shm") && source.real != "/dev/null" {
		c.askWhy(ReasonSystem, "It copies from a device, which may never end.")
	}
	if c.stdin.marked {
		c.forbid(holdsMarker)
	}
}

func install(c *call) {
	a := c.parse("-m|--mode= -o|--owner= -g|--group= -d|--directory -D -p -v -c -C -t|--target-directory= -T" + gnu)
	c.checkMode(a.value("-m"))
	if a.has("-d") {
		c.makeDirs(a.operands, true)
		for _, dir := range a.operands {
			if c.resolve(absolute(c.st.dir, dir), true).info != nil {
				c.write(c.st.dir, dir, change{attributes: true})
			}
		}
		return
	}
	if mode, err := strconv.ParseUint(a.value("-m"), 8, 32); err != nil || mode&0o111 != 0 {
		c.askWhy(ReasonCode, "It installs a program.")
	}
	for _, t := range c.transfers(a) {
		c.checkCopied(c.resolve(absolute(c.st.dir, t.from), true))
		c.write(c.st.dir, t.to, change{content: stream{file: c.read(c.st.dir, t.from)}, replaces: true})
	}
}

func move(c *call) {
	a := c.parse("-f|--force -i -n|--no-clobber -u|--update -v|--verbose -t|--target-directory= -T|--no-target-directory" + gnu)
	for _, t := range c.transfers(a) {
		source := c.resolve(absolute(c.st.dir, t.from), false)
		c.checkWipe(source)
		content := stream{file: c.read(c.st.dir, t.from)}
		c.unsure = c.unsure || source.info != nil && source.info.Mode()&fs.ModeSymlink != 0
		if source.isDir() {
			c.touchPath(source, true)
			c.askWhy(ReasonDelete, "It moves a whole directory, which Pipe cannot back up.")
		}
		c.remove(c.st.dir, t.from, false)
		p := c.write(c.st.dir, t.to, change{content: content, replaces: true, recursive: source.isDir()})
		c.relink(p.real)
	}
}

func link(c *call) {
	a := c.parse("-s|--symbolic -f|--force -n|--no-dereference -r|--relative -v|--verbose -t|--target-directory= -T|--no-target-directory" + gnu)
	for _, t := range c.transfers(a) {
		base := c.st.dir
		if a.has("-s") && !a.has("-r") {
			base = path.Dir(c.resolve(absolute(c.st.dir, t.to), false).real)
		}
		target := c.resolve(absolute(base, t.from), true)
		c.checkRead(target)
		if c.holdsSecrets(target) {
			c.askWhy(ReasonSecret, "The link would lead to a directory that holds credentials.")
		}
		if !a.has("-s") {
			// Nothing shows later that a hard link is the same file.
			c.checkChange(target, change{attributes: true})
		}
		p := c.write(c.st.dir, t.to, change{replaces: true, linkTo: target.real})
		c.relink(p.real)
	}
}
