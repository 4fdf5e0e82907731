package gate

import (
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/security/redact"
)

// shellSyntax can make a program of what looks like part of a secret.
const shellSyntax = ";|&`()<>"

func (g *Gate) redactSummary(summary string, a action.Action) string {
	if a.Command != nil || a.Container != nil {
		return g.config.Redactor.Script(summary)
	}
	return g.config.Redactor.Text(summary)
}

func (g *Gate) redactPreview(p *action.Preview, a action.Action) {
	redactor := g.config.Redactor
	// Notes and the undo sentence quote checks and inverse commands.
	for _, text := range []*string{&p.Summary, &p.Command, &p.Reason, &p.Undo} {
		*text = redactor.Command(*text)
	}
	for _, texts := range [][]string{p.Notes, p.Warnings} {
		for i := range texts {
			texts[i] = redactor.Command(texts[i])
		}
	}
	p.Detail = redactor.Text(p.Detail)
	for i, diff := range p.Diffs {
		p.Diffs[i] = redactor.Text(diff)
		// A command's own text is on the card, but a file's is only in its diff.
		if a.WriteFile != nil {
			p.Warnings = append(p.Warnings, g.maskedLines(diff, p.Diffs[i])...)
		}
	}
}

// maskedLines returns a warning for each added line of which the redacted diff
// hides more than a value, since the file may be a script.
func (g *Gate) maskedLines(diff, redacted string) (warnings []string) {
	// The first two lines name the file.
	lines := strings.Split(diff, "\n")
	var added []string
	for _, line := range lines[min(2, len(lines)):] {
		if text, ok := strings.CutPrefix(line, "+"); ok {
			added = append(added, text)
		}
	}
	shown := map[string]bool{}
	for line := range strings.SplitSeq(redacted, "\n") {
		shown[line] = true
	}
	for _, line := range strings.Split(g.config.Redactor.Command(strings.Join(added, "\n")), "\n") {
		if strings.TrimSpace(line) == "" || shown["+"+line] {
			continue
		}
		// Hidden even by itself, a line holds a labelled value; otherwise a key or a block has swallowed it.
		alone := g.config.Redactor.Text(line)
		if strings.ContainsAny(line, shellSyntax) || strings.ContainsAny(strings.TrimSpace(line), " \t") && !redact.HasMarker(alone) {
			warnings = append(warnings, "The diff hides part of this line, which could be a command: "+line)
		}
	}
	return warnings
}
