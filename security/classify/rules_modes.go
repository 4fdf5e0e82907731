package classify

import (
	"io/fs"
	"slices"
	"strconv"
	"strings"
)

const setID = fs.ModeSetuid | fs.ModeSetgid

const attributeOptions = "-R|--recursive -v|--verbose -c|--changes -f|--silent|--quiet --preserve-root" + gnu

func chmod(c *call) {
	// A mode such as -x looks like an option.
	args := slices.Clone(c.args)
	for i, arg := range args {
		if len(arg) > 1 && arg[0] == '-' && strings.IndexByte("rwxXst", arg[1]) >= 0 {
			args[i] = "a" + arg
			if slices.ContainsFunc(args[:i], func(earlier string) bool { return !strings.HasPrefix(earlier, "-") }) {
				c.unrecognised()
			}
		}
	}
	a := c.parseWords(attributeOptions, args)
	c.checkMode(at(a.operands, 0))
	c.changeAttributes(a)
}

func chown(c *call) { c.changeAttributes(c.parse(attributeOptions + "-h|--no-dereference")) }

func (c *call) changeAttributes(a arguments) {
	if len(a.operands) < 2 {
		c.unrecognised()
	}
	for _, file := range after(a.operands, 1) {
		c.write(c.st.dir, file, change{attributes: true, recursive: a.has("-R"), replaces: a.has("-h")})
	}
}

func (c *call) checkMode(mode string) {
	if mode != "" && !isTameMode(mode) {
		c.askWhy(ReasonAccess, "The mode "+shown(mode)+" could let everyone write, or let a program run as its owner.")
	}
}

// isTameMode accepts the modes that set no setuid, setgid or world-write bit.
func isTameMode(mode string) bool {
	if bits, err := strconv.ParseUint(mode, 8, 32); err == nil {
		return bits&^0o1775 == 0
	}
	for clause := range strings.SplitSeq(mode, ",") {
		actions := strings.TrimLeft(clause, "ugoa")
		who := clause[:len(clause)-len(actions)]
		others := who == "" || strings.ContainsAny(who, "oa")
		if strings.IndexAny(actions, "+-=") != 0 {
			return false
		}
		adding := false
		for _, r := range actions {
			switch {
			case strings.ContainsRune("+-=", r):
				adding = r != '-'
			case !strings.ContainsRune("rwxXstugo", r), adding && (r == 's' || others && strings.ContainsRune("wug", r)):
				return false
			}
		}
	}
	return true
}
