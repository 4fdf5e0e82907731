package classify

import (
	"path"
	"slices"
	"strings"
)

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
	c.feed(command, placeholder, (c.stdin.names && (!c.stdin.nearSecrets || searchesWords(command)) || c.expanded) && wholeNames)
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
	return command[0] == "docker" && longestPhrase("inspect logs port stats container:inspect image:inspect volume:inspect network:inspect", command[1:]) > 0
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

// searchesWords recognises a grep that shows only lines with some harmless word.
func searchesWords(command []string) bool {
	if !strings.HasSuffix(at(command, 0), "grep") {
		return false
	}
	a := parseArguments(grepOptions, command[1:])
	patterns := a.values("-e")
	if len(patterns) == 0 {
		patterns = []string{at(a.operands, 0)}
	}
	return !a.has("-v -z -f") && !slices.ContainsFunc(patterns, func(pattern string) bool { return !hasWord(pattern) || huntsCredentials(pattern) })
}
