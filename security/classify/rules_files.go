package classify

import (
	"path"
	"slices"
	"strings"
)

// Programs that show only names and sizes get the query profile, in which
// secret places keep their true size and mode.
func fileRules() family {
	return family{
		"ls dir vdir": {judge: ls, profile: ProfileQuery, feed: fedNames},
		"stat namei readlink realpath getfacl lsattr getcap getfattr mountpoint which whereis pathchk": harmless(ProfileQuery),
		"du":                     {judge: func(c *call) { c.parse("--files0-from< --exclude= -X|--exclude-from<" + lenient + gnu) }, profile: ProfileQuery, feed: fedNames},
		"file":                   {judge: func(c *call) { c.parse(fileOptions) }, profile: ProfileQuery, feed: fedFiles},
		"tree":                   {judge: tree, profile: ProfileQuery},
		"locate plocate mlocate": query(ProfileQuery, "-i -c -l|-n|--limit= -r|--regexp= --regex -b -e -A -0"),
		"find":                   {judge: find},
		"tee":                    {judge: tee},
		"cp":                     {judge: copyFiles},
		"install":                {judge: install},
		"mv":                     {judge: move},
		"ln":                     {judge: link},
		"rm unlink":              {judge: rm},
		"rmdir":                  {judge: rmdir},
		"mkdir":                  {judge: mkdir},
		"touch":                  {judge: touch},
		"truncate":               {judge: truncate},
		"chmod":                  {judge: chmod},
		"chown chgrp":            {judge: chown},
		"setfacl setcap":         asks(ReasonAccess),
		"chattr setfattr mknod mkfifo fallocate updatedb": asks(ReasonSystem),
		"shred": refused("It destroys files beyond recovery."),
		"dd":    {judge: dd},
		"tar":   {judge: tar},
		"gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd pigz lz4": {judge: compressor},
		"unzip":   {judge: unzip},
		"zipinfo": harmless(ProfileRead),
	}
}

const fileOptions = "-b|--brief -i|--mime --mime-type --mime-encoding -L|--dereference -h -s -k -r -N -z --extension -f|--files-from< -C|--compile!unknown"

func ls(c *call) {
	a := c.parse("-1 -t -r -S -d -U -v -X" + lenient)
	c.stdout.names = len(a.strangers) == 0 && len(a.operands) > 0 && !slices.ContainsFunc(a.operands, func(file string) bool {
		// A directory's entries are printed without it, so they would name other files.
		p := c.resolve(absolute(c.st.dir, file), true)
		return p.isDir() || c.globbed[file] == "" || c.holdsSecrets(p)
	})
}

// tree takes the values of clustered options from the following words, in order.
func tree(c *call) {
	c.parse("-a -d -f -h -i -l -p -s -u -g -x -C -n -D -F -t -r -J -L -I -P --du --dirsfirst --noreport --prune --filelimit? --charset? --sort? --gitignore --inodes --si -Q -o>")
}

func tee(c *call) {
	a := c.parse("-a|--append -i|--ignore-interrupts -p" + gnu)
	for _, file := range a.operands {
		c.write(c.st.dir, file, change{content: c.stdin, appends: a.has("-a")})
	}
	c.stdout = c.stdin
}

func rm(c *call) {
	a := c.parse(`-r|-R|--recursive -f|--force -i -I --interactive? -v|--verbose -d|--dir --one-file-system --preserve-root? --no-preserve-root` + gnu)
	if a.has("--no-preserve-root") {
		c.forbid("It turns off the guard against deleting the whole system.")
	}
	c.routine()
	for _, file := range a.operands {
		if dir, name := path.Split(file); a.has("-r") && c.globbed[file] != "" && listed("* .* ** *.* .[!.]* ?*", name) {
			c.checkWipe(c.resolve(absolute(c.st.dir, dir), true))
		}
		c.remove(c.st.dir, file, a.has("-r"))
	}
}

func rmdir(c *call) {
	c.routine()
	for _, dir := range c.parse("-v|--verbose --ignore-fail-on-non-empty").operands {
		c.remove(c.st.dir, dir, false)
	}
}

func mkdir(c *call) {
	a := c.parse("-p|--parents -v|--verbose -m|--mode=" + gnu)
	c.checkMode(a.value("-m"))
	c.makeDirs(a.operands, a.has("-p"))
}

func (c *call) makeDirs(dirs []string, parents bool) {
	c.routine()
	for _, dir := range dirs {
		p := c.resolve(absolute(c.st.dir, dir), true)
		if strings.Contains(dir, "..") && parents {
			c.dynamic("Which directories it makes on the way")
		}
		// Missing parents come first, so that an undo can remove them too.
		var missing []string
		for parent := path.Dir(p.real); parents && !c.facts.Remote && parent != "/" && !c.exists(parent); parent = path.Dir(parent) {
			missing = append(missing, parent)
		}
		for _, parent := range slices.Backward(missing) {
			c.recordWrite(place{real: parent}, change{})
		}
		c.write(c.st.dir, dir, change{empty: true, directory: true})
		c.madeDirs = append(append(c.madeDirs, p.real), missing...)
	}
}

func touch(c *call) {
	a := c.parse("-a -m -c|--no-create -d|--date= -t= -r|--reference=" + gnu)
	c.routine()
	for _, file := range a.operands {
		if c.resolve(absolute(c.st.dir, file), true).info != nil {
			c.write(c.st.dir, file, change{attributes: true})
		} else {
			c.write(c.st.dir, file, change{empty: true})
		}
	}
}

func truncate(c *call) {
	a := c.parse("-s|--size= -c|--no-create" + gnu)
	empties := a.value("-s") == "0"
	if !empties {
		c.askWhy(ReasonDelete, "It cuts or pads a file to a size.")
	}
	c.routine()
	for _, file := range a.operands {
		if c.globbed[file] != "" {
			c.askWhy(ReasonDelete, "It empties whatever a pattern matches.")
		}
		c.write(c.st.dir, file, change{content: stream{literal: empties}})
	}
}

func dd(c *call) {
	for _, arg := range c.args {
		if strings.HasPrefix(arg, "if=") {
			c.forbid("dd copies raw bytes, and one slip overwrites a disk. Use cp, or fallocate for a swap file.")
		}
		if file, ok := strings.CutPrefix(arg, "of="); ok {
			c.write(c.st.dir, file, change{content: c.stdin.derived()})
		}
	}
	c.ask(ReasonDelete)
}
