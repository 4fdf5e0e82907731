package classify

import (
	"path"
	"slices"
	"strings"
	"sync"
)

// rule is what is known about one program.
type rule struct {
	judge func(*call)
	// profile is the confinement in which its reads still tell the truth.
	profile Profile
	// feed says what may be handed to it by xargs or find.
	feed feeding
}

type feeding uint8

const (
	// unfed programs can be turned into a change by an argument.
	unfed feeding = iota
	// fedNames programs never change anything or show a file's content.
	fedNames
	// fedFiles programs never change anything, but show content.
	fedFiles
)

// family maps the names of programs, set apart by spaces, to their rule.
type family map[string]rule

// programs is filled once, on first use. sync.OnceValue would be an
// initialisation cycle, as the rules of wrappers lead back here.
var programs struct {
	once  sync.Once
	rules map[string]rule
}

func ruleFor(name string) (rule, bool) {
	programs.once.Do(func() {
		programs.rules = map[string]rule{}
		for _, f := range families() {
			for names, r := range f {
				for name := range strings.FieldsSeq(names) {
					programs.rules[name] = r
				}
			}
		}
	})
	r, ok := programs.rules[name]
	if !ok {
		// mkfs.ext4, python3.12 and php-fpm8.2 follow their plain names.
		stem, _, _ := strings.Cut(name, ".")
		if stem = strings.TrimRight(stem, "0123456789"); listed("mkfs fsck python php php-fpm perl ruby pip lua", stem) {
			r, ok = programs.rules[stem]
		}
	}
	return r, ok
}

// call is one program being judged.
type call struct {
	*judge
	name string
	args []string
	st   state
	// unsure is set when an option may keep the program from writing what its rule expects.
	unsure bool
}

const systemPath = "/bin/ /sbin/ /usr/bin/ /usr/sbin/ /usr/local/bin/ /usr/local/sbin/ /snap/bin/"

// program judges one expanded command line.
func (j *judge) program(argv []string, st state) {
	j.stdout = j.stdin.derived()
	if len(argv) == 0 || j.overBudget() && j.depth > 0 {
		return
	}
	if j.depth++; j.depth > maxWrapping {
		j.forbid("It wraps commands in commands too deeply to judge. Run the inner one directly.")
		j.depth--
		return
	}
	marked := j.stdin.marked
	outer, opaque := j.ranking, j.effects().Opaque
	j.ranking, j.effects().Opaque = Safe, false
	c := &call{judge: j, name: path.Base(argv[0]), args: argv[1:], st: st}
	if len(j.facts.Rules) == 0 || !c.byOperator(argv) {
		c.byTables(argv[0])
	}
	if j.effects().Opaque && j.ranking > Safe {
		c.checkOpaque(argv[0], marked)
	}
	for _, arg := range c.args {
		if j.ranking > Safe && strings.Contains(arg, guessed) || strings.Contains(arg, maybeEmpty) && !listed("echo printf", c.name) {
			j.askWhy(ReasonDynamic, "It depends on a variable whose value Pipe can only guess.")
		}
		j.stdout.marked = j.stdout.marked || strings.Contains(arg, redactionMarker) && !listed("grep egrep fgrep rg", c.name)
	}
	j.ranking, j.effects().Opaque = max(outer, j.ranking), opaque || j.effects().Opaque
	j.depth--
}

// checkOpaque judges a change whose effects are not known by what it is given.
func (c *call) checkOpaque(program string, markedInput bool) {
	if markedInput || slices.ContainsFunc(c.args, func(arg string) bool { return strings.Contains(arg, redactionMarker) }) {
		c.forbid(holdsMarker)
	}
	c.touchMentioned(c.st.dir, c.args)
	if c.result.Has(ReasonCode) && c.ranking >= Confirm {
		c.touchPath(c.resolve(c.st.dir, true), false)
		if dir, _ := path.Split(program); dir != "" && !listed(systemPath, dir) {
			c.touchPath(c.resolve(absolute(c.st.dir, program), true), false)
		}
	}
}

func (c *call) byTables(program string) {
	dir, _ := path.Split(program)
	r, known := ruleFor(c.name)
	switch {
	case strings.Contains(program, foreignText):
		c.forbid(runsDownload)
	case strings.ContainsAny(program, unknown+guessed) || c.globbed[program] != "":
		c.dynamic("Which program it starts")
	case dir == "/etc/init.d/":
		initScript(c, c.name, c.args)
		return
	case dir != "" && !listed(systemPath, dir):
		c.askOpaque(ReasonCode, "It runs "+shown(program)+", which Pipe cannot judge.")
	case !known:
		c.askOpaque(ReasonUnknown, "Pipe has no rule for the program "+shown(program)+".")
	}
	if !known {
		return
	}
	c.needs(r.profile)
	if len(c.args) == 1 && (c.args[0] == "--help" || c.args[0] == "--version") && !listed(ignoresHelp, c.name) {
		return
	}
	earlier := len(c.effects().Writes)
	if r.judge(c); c.unsure {
		for i := range c.effects().Writes[earlier:] {
			c.effects().Writes[earlier+i].Edit = nil // no diff is better than a wrong one
		}
	}
	if r.feed == unfed && c.facts.Files == nil && slices.ContainsFunc(c.args, func(arg string) bool { return c.globbed[arg] != "" && strings.IndexAny(arg, "*?[") == 0 }) {
		c.askWhy(ReasonDynamic, "A pattern could match a file named like an option. Put ./ before it.")
	}
}

// ignoresHelp lists the programs that may act even when asked for help.
const ignoresHelp = "reboot halt poweroff shutdown init telinit killall5 sync echo printf update-grub locale-gen mysql_secure_installation source . eval exec"

// parse takes the call's arguments apart, and judges the options that the
// table marks or lacks.
func (c *call) parse(table string) arguments { return c.parseWords(table, c.args) }

func (c *call) parseWords(table string, words []string) arguments {
	a := parseArguments(table, words)
	if len(a.strangers) > 0 && !strings.Contains(table, lenient) {
		c.askOpaque(ReasonUnknown, "Pipe does not know the option "+shown(a.strangers[0])+" of "+c.name+".")
		c.unsure = true
	}
	for _, o := range a.options {
		switch {
		case o.asks == ReasonSecret || o.asks == ReasonEgress:
			c.ask(o.asks)
		case o.asks != "":
			c.askOpaque(o.asks, "")
		}
		// If the table is wrong about an option taking a value, it must not hide the next.
		if o.detached && !strings.Contains(table, lenient) && looksLikeOption(o.value) {
			c.askOpaque(ReasonUnknown, shown(o.value)+" could be an option, or the value of "+o.name+". Attach it to the option.")
		}
		switch {
		case o.kind == '<':
			c.read(c.st.dir, o.value)
		case o.kind == '>' && o.value != "-" && !isStandardStream(o.value):
			c.write(c.st.dir, o.value, change{content: c.stdout.derived()})
			c.askWhy(ReasonUnknown, "The option "+o.name+" makes "+c.name+" write a file.")
		}
	}
	return a
}

func (c *call) readAll(files []string) {
	for _, file := range files {
		c.read(c.st.dir, file)
	}
}

// unrecognised asks about a use of a known program that no rule covers.
func (c *call) unrecognised() {
	c.askOpaque(ReasonUnknown, "Pipe does not recognise this use of "+c.name+" as a read or as routine work.")
}

// changes asks about a change that effects cannot describe.
func (c *call) changes(reason Reason) { c.askOpaque(reason, "") }

// routineOpaque accepts routine work that cannot be undone.
func (c *call) routineOpaque() {
	c.routine()
	c.effects().Opaque = true
}

// hasInput reports whether the program is fed more than an empty line or "quit".
func (c *call) hasInput() bool {
	text := strings.TrimSpace(c.stdin.text)
	return c.stdin.connected && (!c.stdin.literal || text != "" && !listed("Q q QUIT quit", text))
}
