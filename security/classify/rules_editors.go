package classify

import (
	"errors"
	"strings"

	"github.com/pipe-chatops/pipe/security/classify/internal/awk"
	"github.com/pipe-chatops/pipe/security/classify/internal/sed"
	"github.com/pipe-chatops/pipe/security/paths"
)

func editorRules() family {
	return family{
		"sed":                {judge: streamEditor},
		"awk gawk mawk nawk": {judge: awkProgram},
		"vi vim view nano emacs ed ex sudoedit patch": asks(ReasonCode),
	}
}

func awkProgram(c *call) {
	a := c.parse("-F|--field-separator= -v|--assign= -f|--file=!code --posix --re-interval" + ordered)
	if a.has("-f") {
		return
	}
	if err := awk.Check(at(a.operands, 0)); errors.Is(err, awk.ErrEnvironment) {
		c.ask(ReasonSecret)
	} else if err != nil {
		c.askOpaque(ReasonCode, "The awk program may do more than print: "+err.Error()+".")
	}
	for _, file := range after(a.operands, 1) {
		if strings.HasPrefix(file, "/inet") {
			c.ask(ReasonEgress)
		}
		c.read(c.st.dir, file)
	}
}

func streamEditor(c *call) {
	a := c.parse(`-n|--quiet|--silent -e|--expression= -f|--file=!code -E|-r|--regexp-extended -i|--in-place? -s|--separate -z|--null-data
		-u|--unbuffered -l|--line-length= --posix --debug --sandbox --follow-symlinks` + gnu)
	scripts, files := a.values("-e"), a.operands
	if !a.has("-e -f") && len(files) > 0 {
		scripts, files = files[:1], files[1:]
	}
	script := strings.Join(scripts, "\n")
	commands, err := sed.Parse(script)
	if err != nil {
		c.askOpaque(ReasonCode, "Pipe cannot follow the sed script: "+err.Error()+".")
	}
	pure := c.sedSideEffects(commands) && err == nil && !a.has("-f") && !strings.Contains(script, unknown)
	c.readAll(files)
	if !a.has("-i") {
		return
	}
	edit := change{replaces: !a.has("--follow-symlinks"), script: &sedScript{commands, a.has("-E"), pure && !a.has("-z")}}
	for _, command := range commands {
		edit.added += sed.Unescape(command.Text) + "\n"
	}
	if pure {
		edit.filter = []string{"sed"}
		for _, o := range a.options {
			if listed("-n -E -z --posix", o.name) {
				edit.filter = append(edit.filter, o.name)
			}
		}
		edit.filter = append(edit.filter, "-e", script)
	}
	c.routine()
	for _, file := range files {
		c.editInPlace(file, a.value("-i"), edit)
	}
}

func (c *call) editInPlace(file, suffix string, edit change) {
	original := c.resolve(absolute(c.st.dir, file), true)
	if strings.ContainsAny(suffix, "/*") {
		c.askOpaque(ReasonUnknown, "The backup's name could lead anywhere.")
	} else if suffix != "" && edit.replaces {
		c.write(c.st.dir, file+suffix, change{content: stream{file: original.real}, replaces: true})
	} else if suffix != "" {
		c.write("/", original.real+suffix, change{content: stream{file: original.real}, replaces: true})
	}
	if p := c.write(c.st.dir, file, edit); p.real != original.real {
		// sed replaces the link, but what it leads to says what the file is for.
		c.checkChange(original, edit)
		c.checkContent(original, edit)
	}
}

// sedSideEffects judges what a script does besides printing, and reports
// whether that is nothing.
func (c *call) sedSideEffects(commands []sed.Command) bool {
	pure := true
	for _, command := range commands {
		file := command.File
		if command.Name == 'w' || command.Name == 'W' {
			file = command.Text
		}
		switch {
		case command.Runs():
			pure = false
			c.askOpaque(ReasonCode, "The sed script runs a command.")
			if command.Name == 'e' {
				c.nested(command.Text, state{dir: c.st.dir})
			}
		case command.Name == 'r' || command.Name == 'R':
			pure = false
			c.read(c.st.dir, command.Text)
		}
		if file != "" && !isStandardStream(file) {
			pure = false
			c.write(c.st.dir, file, change{})
			c.askWhy(ReasonUnknown, "The sed script writes to "+shown(file)+".")
		}
	}
	return pure
}

// sedScript is an edit in place.
type sedScript struct {
	commands []sed.Command
	extended bool
	// byLine means that it has no input but the file's lines.
	byLine bool
}

// rehearse returns the lines that an edit could put into a file.
func (j *judge) rehearse(p place, script *sedScript) (string, bool) {
	old, _ := j.content(j.resolve(p.real, true))
	lines := strings.Split(old+j.drafts[p.real], "\n")
	if j.steps += len(lines) * len(script.commands) / 64; j.overBudget() {
		return "", false
	}
	made, ok := sed.Rehearse(script.commands, script.extended, lines)
	text := strings.Join(made, "\n")
	j.draft(p, text)
	return text, ok && script.byLine
}

// checkWebEdit rehearses a script on a web server's configuration, since a
// harmless-looking replacement can move a root or uncomment an alias.
func (j *judge) checkWebEdit(p place, c change) {
	old, seen := j.content(j.resolve(p.real, true))
	made, ok := j.rehearse(p, c.script)
	if !ok {
		j.askWhy(ReasonExpose, "Pipe cannot tell what the sed script would add to the web server's configuration.")
		return
	}
	j.checkDirectives(p, made, old)
	if seen {
		return
	}
	j.checkDirectives(p, c.added, "")
	for _, command := range c.script.commands {
		movesRoot := strings.HasPrefix(command.Text, "/") && !paths.Within(command.Text, "/run") && !mentions(command.Text, ".sock .pem .crt .log /ssl /letsencrypt")
		if command.Name == 's' && (movesRoot || mentions(strings.ToLower(command.Pattern), "root alias") && !strings.HasPrefix(command.Text, "#")) {
			j.askWhy(ReasonExpose, "The replacement could change which directory is published.")
		}
	}
}
