package classify

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	shells       = "sh bash dash ash"
	shellOptions = `-c -e -u -x -o= -O=!dynamic -n -s --noprofile --norc -l|--login!code -i!code` + ordered
	sudoOptions  = `-n|--non-interactive -u|--user= -H|--set-home -E|--preserve-env -l|--list -U|--other-user= -k|--reset-timestamp -V
		-g|--group=!access -i|--login!code -s|--shell!code -b|--background!process -S|--stdin!access -e|--edit!code -D|--chdir=!unknown -p|--prompt=` + ordered

	runsDownload = "It runs downloaded or decoded text that nobody has seen. Save it to a file and read it first."
)

func wrapperRules() family {
	return family{
		shells:                       {judge: shell},
		"zsh ksh mksh fish csh tcsh": {judge: func(c *call) { c.changes(ReasonCode); shell(c) }},
		"sudo":                       {judge: sudo},
		"env":                        {judge: env},
		"command":                    {judge: commandBuiltin},
		"xargs":                      {judge: xargs},
		"watch":                      {judge: watch},
		"su runuser":                 {judge: su, profile: ProfileTrusted},
		"timeout":                    wrapper("-s|--signal= -k|--kill-after= --preserve-status --foreground -v|--verbose"+gnu, 1, ""),
		"nice":                       wrapper("-n|--adjustment="+numeric, 0, ""),
		"ionice":                     wrapper("-c|--class= -n|--classdata= -t|--ignore -p|--pid=!process", 0, "").orLookup(""),
		"stdbuf":                     wrapper("-i|--input= -o|--output= -e|--error=", 0, ""),
		"time":                       wrapper("-p|--portability -v|--verbose -f|--format= -o|--output>", 0, ""),
		"busybox":                    wrapper("--list", 0, ""),
		"doas":                       wrapper("-n -u=", 0, ReasonAccess),
		"exec builtin":               wrapper("-a= -c -l", 0, ReasonDynamic),
		"nohup setsid":               wrapper("-f -w -c", 0, ReasonProcess),
		"flock":                      wrapper("-n -x -s -w= -E= -o", 1, ReasonUnknown),
		"taskset":                    wrapper("-c -a -p", 1, ReasonProcess).orLookup("-c|--cpu-list -a"),
		"chrt":                       wrapper("-a -p -r -f -i -b", 1, ReasonProcess).orLookup("-a -v"),
		"prlimit":                    wrapper("-p|--pid=", 0, ReasonProcess).orLookup("--nofile --nproc --core --as --memlock --stack --raw --noheadings"),
		"setpriv":                    wrapper("--reuid= --regid= --groups=", 0, ReasonAccess),
		"chroot":                     wrapper("--userspec=", 1, ReasonCode),
		"nsenter unshare":            wrapper("-t|--target= -a|--all -m|--mount -u|--uts -i|--ipc -n|--net -p|--pid -f|--fork -r -U", 0, ReasonContainer),
		"systemd-run":                wrapper("-u|--unit= -p|--property= --on-active= --on-calendar= --scope --wait --pipe --uid= -t -q", 0, ReasonStartup),
		"strace ltrace":              wrapper("-p= -e= -o> -s= -f -c -t -T", 0, ReasonProcess),
		"pkexec":                     wrapper("--user=", 0, ReasonAccess),
		"python pypy":                {judge: interpreter},
		"perl ruby node nodejs lua":  {judge: interpreter},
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

// orLookup lets a wrapper show a running process's setting: -p, one id, and
// otherwise only the flags given, without values.
func (r rule) orLookup(flags string) rule {
	wraps := r.judge
	r.judge = func(c *call) {
		a := parseArguments("-p|--pid "+flags, c.args)
		sets := len(a.strangers) > 0 || slices.ContainsFunc(a.options, func(o option) bool { return o.value != "" })
		if sets || !a.has("-p") || len(a.operands) != 1 || !isNumber(a.operands[0]) {
			wraps(c)
			return
		}
		c.needs(ProfileTrusted)
	}
	return r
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
