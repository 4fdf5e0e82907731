package classify

import (
	"slices"
	"strings"
)

func builtinRules() family {
	return family{
		"true false : pwd sleep wait type hash times": {judge: builtin, feed: fedNames},
		"echo":                          {judge: echo, feed: fedNames},
		"printf":                        {judge: printf},
		"test [":                        {judge: testBuiltin},
		"set":                           {judge: setBuiltin},
		"umask ulimit":                  {judge: limitBuiltin},
		"eval":                          {judge: eval},
		"source .":                      {judge: source},
		"trap":                          {judge: trap},
		"alias shopt enable pushd popd": asks(ReasonDynamic),
		"history":                       asks(ReasonSecret),
	}
}

func builtin(c *call) {
	if c.name == "hash" || c.name == "wait" {
		c.parse("")
	}
	c.stdout = stream{literal: c.name == ":" || c.name == "true"}
}

func echo(c *call) {
	words, newline, escapes := c.args, "\n", false
	for len(words) > 0 && len(words[0]) > 1 && words[0][0] == '-' && strings.Trim(words[0][1:], "neE") == "" {
		if strings.Contains(words[0], "n") {
			newline = ""
		}
		if i := strings.LastIndexAny(words[0], "eE"); i > 0 {
			escapes = words[0][i] == 'e'
		}
		words = words[1:]
	}
	text, exact := strings.Join(words, " "), true
	if escapes {
		text, exact = unbackslash(text)
	} else if c.facts.POSIX {
		exact = !strings.Contains(text, `\`)
	}
	c.stdout = literalStream(text + newline)
	c.stdout.literal = c.stdout.literal && exact
}

func printf(c *call) {
	args := c.args
	if at(args, 0) == "--" {
		args = args[1:]
	} else if strings.HasPrefix(at(args, 0), "-v") {
		c.dynamic("The variable that printf sets")
	}
	format, exact := unbackslash(at(args, 0))
	for _, directive := range strings.Split(strings.ReplaceAll(format, "%%", ""), "%")[1:] {
		if strings.HasPrefix(strings.TrimLeft(directive, "0123456789.*#+- 'hjlLtz"), "n") {
			c.dynamic("The variable that printf sets")
		}
	}
	var b strings.Builder
	for values := after(args, 1); ; {
		left := len(values)
		for i := 0; i < len(format); i++ {
			switch {
			case strings.HasPrefix(format[i:], "%s"):
				b.WriteString(at(values, 0))
				values, i = after(values, 1), i+1
			case strings.HasPrefix(format[i:], "%%"):
				b.WriteByte('%')
				i++
			default:
				exact = exact && format[i] != '%'
				b.WriteByte(format[i])
			}
		}
		if len(values) == 0 || len(values) == left || b.Len() > maxCommandBytes {
			c.stdout = literalStream(b.String())
			c.stdout.literal = c.stdout.literal && exact && len(values) == 0
			return
		}
	}
}

func testBuiltin(c *call) {
	if anyListed("-v -R", c.args) {
		c.dynamic("The variable that it tests")
	}
}

func setBuiltin(c *call) {
	if len(c.args) == 0 {
		c.ask(ReasonSecret)
	}
	for _, arg := range c.args {
		flags := len(arg) > 1 && (arg[0] == '-' || arg[0] == '+') && strings.Trim(arg[1:], "euxo") == ""
		if !flags && !listed(shellSettings, arg) {
			c.dynamic("What that shell setting does")
		}
	}
}

const shellSettings = "pipefail errexit nounset xtrace"

func limitBuiltin(c *call) {
	if slices.ContainsFunc(c.args, func(arg string) bool { return !strings.HasPrefix(arg, "-") || strings.ContainsAny(arg, "0123456789") }) {
		c.changes(ReasonSystem)
	}
}

func eval(c *call) {
	c.dynamic("What eval runs")
	c.nested(strings.Join(c.args, " "), c.st)
}

func trap(c *call) {
	c.dynamic("What trap runs")
	c.nested(at(parseArguments(ordered, c.args).operands, 0), state{dir: unknown})
}

func source(c *call) {
	c.runsFile(at(c.args, 0))
}
