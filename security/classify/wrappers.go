package classify

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	shells       = "sh bash dash ash"
	shellOptions = `-c -e -u -x -o= -n -s --noprofile --norc -l|--login!code -i!code` + ordered
	sudoOptions  = `-n|--non-interactive -u|--user= -H|--set-home -E|--preserve-env -l|--list -U|--other-user= -k|--reset-timestamp -V
		-g|--group=!access -i|--login!code -s|--shell!code -b|--background!process -S|--stdin!access -e|--edit!code -D|--chdir=!unknown -p|--prompt=` + ordered

	runsDownload = "It runs downloaded or decoded text that nobody has seen. Save it to a file and read it first."
)

func wrapperRules() family {
	return family{
		shells:                      {judge: shell},
		"zsh ksh mksh fish":         {judge: func(c *call) { c.changes(ReasonCode); shell(c) }},
		"sudo":                      {judge: sudo},
		"env":                       {judge: env},
		"command":                   {judge: commandBuiltin},
		"xargs":                     {judge: xargs},
		"watch":                     {judge: watch},
		"su runuser":                {judge: su, profile: ProfileTrusted},
		"timeout":                   wrapper("-s|--signal= -k|--kill-after= --preserve-status --foreground -v|--verbose"+gnu, 1, ""),
		"nice":                      wrapper("-n|--adjustment="+numeric, 0, ""),
		"ionice":                    wrapper("-c|--class= -n|--classdata= -t|--ignore -p|--pid=!process", 0, ""),
		"stdbuf":                    wrapper("-i|--input= -o|--output= -e|--error=", 0, ""),
		"time":                      wrapper("-p|--portability -v|--verbose -f|--format= -o|--output>", 0, ""),
		"busybox":                   wrapper("--list", 0, ""),
		"doas":                      wrapper("-n -u=", 0, ReasonAccess),
		"exec builtin":              wrapper("-a= -c -l", 0, ReasonDynamic),
		"nohup setsid":              wrapper("-f -w -c", 0, ReasonProcess),
		"flock":                     wrapper("-n -x -s -w= -E= -o", 1, ReasonUnknown),
		"taskset chrt":              wrapper("-c -a -p -r -f -i -b", 1, ReasonProcess),
		"chroot":                    wrapper("--userspec=", 1, ReasonCode),
		"nsenter unshare":           wrapper("-t|--target= -a|--all -m|--mount -u|--uts -i|--ipc -n|--net -p|--pid -f|--fork -r -U", 0, ReasonContainer),
		"systemd-run":               wrapper("-u|--unit= -p|--property= --on-active= --on-calendar= --scope --wait --pipe --uid= -t -q", 0, ReasonStartup),
		"strace ltrace":             wrapper("-p= -e= -o> -s= -f -c -t -T", 0, ReasonProcess),
		"pkexec":                    wrapper("--user=", 0, ReasonAccess),
		"python pypy":               {judge: interpreter},
		"perl ruby node nodejs lua": {judge: interpreter},
	}
}

// wrapper is a program that starts another, after so many operands of its own.
// With a reason it always asks, and is only searched for something worse.
func wrapper(table string, own int, reason Reason) rule {
	table += ordered
	return rule{judge: func(c *call) {
		if reason != "" {
			c.changes(reason)
		}
		inner := after(c.parse(table).operands, own)
		if c.name == "flock" && at(inner, 0) == "-c" {
			c.nested(at(inner, 1), state{dir: c.st.dir})
			return
		}
		c.program(inner, c.st)
	}}
}

// nested judges a script given as an argument.
func (c *call) nested(script string, st state) {
	if strings.Contains(script, foreignText) {
		c.forbid(runsDownload)
	}
	if strings.ContainsAny(script, unknown+guessed) {
		c.dynamic("The script")
		script = strings.NewReplacer(unknown, "$_", foreignText, "", guessed, "").Replace(script)
	}
	c.script(script, st)
}

func (c *call) runsFile(file string) {
	if strings.Contains(file, foreignText) || c.stdin.foreign && (file == "" || file == "-" || isStandardStream(file) || file == "/proc/self/fd/0") {
		c.forbid(runsDownload)
	}
	c.changes(ReasonCode)
}

func shell(c *call) {
	a := c.parse(shellOptions)
	if !allListed(shellSettings, a.values("-o")) {
		c.dynamic("What that shell setting does")
	}
	switch {
	case a.has("-n") && !a.has("-c -i") && !strings.HasPrefix(at(a.operands, 0), "+"):
		c.readAll(a.operands) // errors quote the file
	case a.has("-c") && len(a.operands) > 0:
		st := state{dir: c.st.dir}
		for i, arg := range a.operands[1:] {
			st = st.with(strconv.Itoa(i), arg)
		}
		posix := c.facts.POSIX
		c.facts.POSIX = posix || c.name != "bash"
		c.nested(a.operands[0], st)
		c.facts.POSIX = posix
	case a.has("-s") || len(a.operands) == 0 || a.operands[0] == "-":
		c.runsFile("")
		if text := c.stdin.text; text != "" {
			c.stdin = stream{}
			c.nested(text, state{dir: c.st.dir})
		}
	default:
		c.runsFile(a.operands[0])
	}
}

func interpreter(c *call) {
	python := strings.HasPrefix(c.name, "py")
	switch line := strings.Join(c.args, " "); {
	case line == "-V" || line == "-v" && !python:
		return
	case python && (at(c.args, 0) == "-m" && at(c.args, 1) == "json.tool" || at(c.args, 0) == "-mjson.tool"):
		files := c.parseWords("--sort-keys --indent= --compact --no-ensure-ascii --json-lines --tab", c.args[slices.IndexFunc(c.args, func(arg string) bool { return strings.HasSuffix(arg, "json.tool") })+1:]).operands
		// Python imports from the working directory first.
		if c.readAll(files); len(files) < 2 && !c.shadowsModule() {
			return
		}
	case python && at(c.args, 0) == "-m" && at(c.args, 1) == "pip" && !c.shadowsModule():
		c.program(c.args[1:], c.st)
		return
	}
	a := parseArguments("-c= -e= -E= -m= -r= -W= -X= -I?"+ordered, c.args)
	code := strings.Join(a.values("-c -e -E -r"), "\n")
	switch {
	case python && callsExec(code):
		c.forbid("It has Python run text as code, which hides what will happen.")
	case strings.Contains(code, foreignText):
		c.forbid(runsDownload)
	case a.has("-c -e -E -m -r"):
		c.changes(ReasonCode)
	default:
		c.runsFile(at(a.operands, 0))
	}
}

func (c *call) shadowsModule() bool {
	return c.st.dir == unknown || slices.ContainsFunc([]string{"json", "json.py", "pip", "pip.py", "argparse.py", "re.py"}, func(name string) bool {
		return c.resolve(absolute(c.st.dir, name), true).info != nil
	})
}

func callsExec(code string) bool {
	return strings.Contains(strings.ReplaceAll(code, " ", ""), "exec(") || mentions(code, "os.exec .execv .execl execfile") || listed(code, "exec")
}

func splitAssignments(words []string) (assignments, rest []string) {
	for i, word := range words {
		if name, _, ok := strings.Cut(word, "="); !ok || !syntax.ValidName(name) {
			return words[:i], words[i:]
		}
	}
	return words, nil
}

func (c *call) withAssignments(words []string) []string {
	assignments, command := splitAssignments(words)
	for _, assignment := range assignments {
		name, value, _ := strings.Cut(assignment, "=")
		c.checkExported(name, value)
	}
	return command
}

func sudo(c *call) {
	a := c.parse(sudoOptions)
	command := c.withAssignments(a.operands)
	switch {
	case a.has("-l -V"):
		c.needs(ProfileTrusted)
	case len(command) == 0 && a.has("-i -s"):
		c.runsFile("")
	case len(command) == 0:
		c.unrecognised()
	default:
		if user := a.value("-u"); user == "" || user == "root" {
			c.effects().Sudo = true
		}
		c.asUser(a.value("-u"), func() { c.program(command, c.st) })
	}
}

// asUser judges work done under another account, whose home ~ then means.
func (c *call) asUser(user string, work func()) {
	home := c.facts.Home
	if c.facts.Home = "/root"; user != "" && user != "root" {
		c.facts.Home = path.Join("/home", user) + guessed
	}
	work()
	c.facts.Home = home
}

func su(c *call) {
	table := "-c|--command= -l|--login -s|--shell=!code -u|--user= -m|-p|--preserve-environment"
	a := c.parse(table)
	switch {
	case c.name == "runuser" && a.has("-u") && !a.has("-c -l") && a.dashes == 0:
		c.asUser(a.value("-u"), func() { c.program(a.operands, c.st) })
	case a.has("-c"):
		// The account's own shell and profile run first.
		c.changes(ReasonCode)
		c.nested(a.value("-c"), state{dir: unknown})
	default:
		c.runsFile("")
	}
}

func env(c *call) {
	a := c.parse("-i|--ignore-environment -u|--unset= -0|--null -C|--chdir=!unknown -S|--split-string=!dynamic" + ordered)
	command := c.withAssignments(a.operands)
	for _, line := range a.values("-S") {
		c.nested(line+" "+strings.Join(command, " "), c.st)
	}
	if len(command) == 0 {
		c.askWhy(ReasonSecret, "It prints the environment, which can hold credentials.")
	}
	home := c.facts.Home
	if a.has("-i -u") {
		c.facts.Home = unknown
	}
	c.program(command, c.st)
	c.facts.Home = home
}

func commandBuiltin(c *call) {
	if a := c.parse("-v -V -p" + ordered); !a.has("-v -V") {
		c.program(a.operands, c.st)
	}
}

func watch(c *call) {
	a := c.parse("-n|--interval= -d|--differences? -t|--no-title -g|--chgexit -e|--errexit -c|--color -b -p -x|--exec" + ordered)
	c.unordered++
	if a.has("-x") {
		c.program(a.operands, c.st)
	} else {
		c.nested(strings.Join(a.operands, " "), state{dir: c.st.dir})
	}
	c.unordered--
}

func xargs(c *call) {
	a := c.parse(`-0|--null -r|--no-run-if-empty -n|--max-args= -L|--max-lines= -P|--max-procs= -d|--delimiter= -I= -i|--replace?
		-t|--verbose -s|--max-chars= -x|--exit -E= -a|--arg-file<` + ordered)
	if len(a.operands) == 0 {
		return
	}
	command := a.operands
	placeholder := a.value("-I -i")
	if a.has("-i") && placeholder == "" {
		placeholder = "{}"
	}
	if c.stdin.literal && !a.has("-a") && placeholder == "" {
		// Known input is judged as arguments too, to find the forbidden.
		stdin := c.stdin
		c.program(slices.Concat(command, strings.Fields(stdin.text)), c.st)
		c.stdin = stdin
		c.stdin.names = !strings.ContainsAny(stdin.text, `\'"`) && !a.has("-d -0")
	}
	if c.stdin.foreign && listed(shells, path.Base(command[0])) {
		c.forbid(runsDownload)
	}
	wholeNames := !a.has("-a") && (!a.has("-d") || a.value("-d") == `\n` || a.value("-d") == "\n")
	c.feed(command, placeholder, (c.stdin.names || c.expanded) && wholeNames)
}

// feed judges a command that is given further arguments at run time, at the end
// or in place of placeholder. vetted says that they name no known secret.
func (c *call) feed(command []string, placeholder string, vetted bool) {
	if len(command) == 0 {
		c.unrecognised()
		return
	}
	c.unordered++
	defer func() { c.unordered-- }()
	c.stdin = stream{}
	inner := command
	if listed("sudo", inner[0]) && len(inner) > 1 {
		inner = inner[1:]
	}
	r, _ := ruleFor(path.Base(inner[0]))
	embedded := placeholder != "" && slices.ContainsFunc(inner, func(arg string) bool { return arg != placeholder && strings.Contains(arg, placeholder) })
	if r.feed == unfed && !fedSubcommand(inner) && !onlyCertificate(inner, placeholder) || placeholder != "" && strings.Contains(inner[0], placeholder) {
		// Judged with a name that cannot be known, for its reasons.
		argv := make([]string, 0, len(command)+1)
		for _, arg := range command {
			if placeholder != "" {
				arg = strings.ReplaceAll(arg, placeholder, unknown)
			}
			argv = append(argv, arg)
		}
		if placeholder == "" {
			argv = append(argv, unknown)
		}
		if listed("rm unlink rmdir", path.Base(inner[0])) {
			c.ask(ReasonDelete)
		}
		c.program(argv, c.st)
		c.askOpaque(ReasonDynamic, "What "+shown(inner[0])+" is given is only known once it runs.")
		return
	}
	if r.feed == fedFiles && !onlyCounts(inner) && (!vetted || embedded || readsTrees(inner)) {
		c.askWhy(ReasonSecret, "The files that "+shown(inner[0])+" would show could include credentials.")
	}
	c.program(command, c.st)
	c.stdout.names = c.stdout.names && vetted && r.feed == fedFiles
	c.stdout.literal, c.stdout.file = false, ""
}

// fedSubcommand recognises the subcommands that no argument turns into a change.
func fedSubcommand(command []string) bool {
	return command[0] == "docker" && listed("inspect logs port stats", at(command, 1))
}

func readsTrees(command []string) bool {
	return strings.HasSuffix(command[0], "grep") && parseArguments(grepOptions, command[1:]).has("-r -R -d") || listed("diff zdiff", command[0])
}

// onlyCounts recognises the readers that say something about files without quoting them.
func onlyCounts(command []string) bool {
	return listed("wc file", command[0]) || strings.HasSuffix(command[0], "sum") || strings.HasSuffix(command[0], "grep") && parseArguments(grepOptions, command[1:]).has("-l -L -c -q")
}

// onlyCertificate recognises openssl with each name going, alone, to -in.
func onlyCertificate(command []string, placeholder string) bool {
	return command[0] == "openssl" && placeholder != "" && strings.Count(strings.Join(command, " "), placeholder) == 1 &&
		at(command, slices.Index(command, placeholder)-1) == "-in" && parseArguments(certificateOptions, command[1:]).value("-in") == placeholder
}
