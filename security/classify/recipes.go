package classify

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/pipe-chatops/pipe/security/paths"
)

func isYAML(file string) bool { return listed(".yml .yaml", path.Ext(file)) }

// checkRecipe recognises a Compose file by its content, whatever it is called.
func (j *judge) checkRecipe(p place, c change) {
	if !p.is(isYAML) {
		return
	}
	text := c.content.text + "\n" + c.added
	if c.content.file != "" || c.linkTo != "" {
		source, _ := j.content(j.resolve(c.content.file+c.linkTo, true))
		text += "\n" + source + j.drafts[c.content.file]
	}
	old, _ := j.content(j.resolve(p.real, true))
	whole := "\n" + old + "\n" + text
	if p.is(paths.IsComposeFile) || mentions(whole, "services") && mentions(whole, "image build") || strings.Contains(whole, "\nservices:") {
		j.askWhy(ReasonCode, shown(p.given)+" is a recipe for running containers.")
		if reachesHost(text) {
			j.ask(ReasonContainer)
		}
	}
}

// reachesHost looks in a Compose file's text for ways out of a container.
func reachesHost(text string) bool {
	text = strings.NewReplacer(" ", "", `"`, "", "'", "").Replace(text)
	return mentions(text, "privileged:true docker.sock cap_add network_mode:host pid:host ipc:host userns_mode:host -/:/ unconfined devices:")
}

// checkSourced allows only plain settings in the files that init scripts and
// cron jobs read with the shell's "." command.
func (j *judge) checkSourced(p place, c change) {
	if !p.is(func(file string) bool { return begins(file, "/etc/default/ /etc/sysconfig/") }) {
		return
	}
	text, known := c.content.text, c.content.literal
	if c.script != nil {
		text, known = j.rehearse(p, c.script)
		known = known && !strings.ContainsAny(c.added, "`(;|")
	}
	if backup := c.content.file != "" && path.Dir(c.content.file) == path.Dir(p.real); !backup && (!known || !j.onlyAssigns(text)) {
		j.askWhy(ReasonStartup, shown(p.given)+" is run by the shell, and would hold more than plain settings.")
	}
}

func (j *judge) onlyAssigns(text string) bool {
	if exceedsLimits(text) != "" || strings.ContainsAny(text, "`") || mentions(text, "$( ${ $[ PATH=") {
		return false
	}
	stmts, err := j.parse(text)
	for _, s := range stmts {
		if simple, ok := s.Cmd.(*syntax.CallExpr); !ok || len(simple.Args)+len(s.Redirs) > 0 {
			return false
		}
	}
	return err == nil && !mentions(text, "<( >(")
}
