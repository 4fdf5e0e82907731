package classify

import (
	"strings"
)

func jq(c *call) {
	var files []string
	program := false
	for i := 0; i < len(c.args); i++ {
		switch arg := c.args[i]; {
		case arg == "--arg" || arg == "--argjson":
			i += 2
		case listed("--slurpfile --rawfile --argfile", arg):
			files = append(files, at(c.args, i+2))
			i += 2
		case arg == "--indent":
			i++
		case strings.HasPrefix(arg, "-") && arg != "-":
			c.parseWords(`-r|--raw-output -j|--join-output -c|--compact-output -s|--slurp -n|--null-input -e|--exit-status -S|--sort-keys -R|--raw-input
				-a|--ascii-output -C|--color-output -M|--monochrome-output -V --tab --stream --seq --unbuffered --raw-output0`, []string{arg})
		case !program:
			program = true
			c.checkQueryProgram(arg, "env $ENV", "import include input_filename")
		default:
			files = append(files, arg)
		}
	}
	c.readAll(files)
}

// checkQueryProgram looks through a jq or yq expression for the functions that
// read the environment or other files. Fields of the same names do not count.
func (c *call) checkQueryProgram(program, environment, files string) {
	for word := range strings.FieldsFuncSeq(withoutPlainText(program), func(r rune) bool { return r > 0x7f || !isLetter(byte(r)) && !strings.ContainsRune(`.$_"`, r) }) {
		function, _, _ := strings.Cut(word, ".")
		if function, _, _ = strings.Cut(function, `"`); listed(environment, function) {
			c.ask(ReasonSecret)
		} else if listed(files, function) {
			c.dynamic("What the expression loads")
		}
	}
}

// withoutPlainText drops the strings and the "env:" keys of an expression. One with
// escapes, interpolations or comments keeps its strings, as their ends are in doubt.
func withoutPlainText(program string) string {
	program = strings.ReplaceAll(program, "env:", ":")
	parts := strings.Split(program, `"`)
	if strings.ContainsAny(program, `\#`) || len(parts)%2 == 0 {
		return program
	}
	for i := 1; i < len(parts); i += 2 {
		parts[i] = ""
	}
	return strings.Join(parts, " ")
}

func yq(c *call) {
	operands := c.parse("-r|--raw-output -o|--output-format= -p|--input-format= -P|--prettyPrint -y -c -e -M -C -N -I|--indent= -j").operands
	if listed("e eval ea eval-all", at(operands, 0)) {
		operands = operands[1:]
	}
	c.checkQueryProgram(at(operands, 0), "env strenv envsubst $ENV", "load load_str load_xml load_props load_base strload eval system import include")
	if first := at(operands, 0); len(operands) == 1 && !c.stdin.connected && !c.expanded || c.resolve(absolute(c.st.dir, first), true).info != nil {
		c.read(c.st.dir, first) // a lone operand may be the file
	}
	c.readAll(after(operands, 1))
}
