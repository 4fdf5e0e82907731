package classify

import (
	"slices"
	"strconv"
	"strings"
)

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
