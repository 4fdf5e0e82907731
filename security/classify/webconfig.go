package classify

import (
	"path"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/security/paths"
)

const (
	// publishingDirectives serve a directory, or pull in configuration that may.
	publishingDirectives = `root alias autoindex documentroot virtualdocumentroot aliasmatch scriptalias scriptaliasmatch userdir
		indexes +indexes file_server browse dav_methods dav server.document-root alias.url dir-listing.activate`
	includingDirectives = `include includeoptional import`
	// executingDirectives load or run code inside the server.
	executingDirectives = `load_module loadmodule loadfile perl perl_set perl_require js_import js_content exec rewritemap extfilterdefine
		content_by_lua content_by_lua_block content_by_lua_file access_by_lua_block init_by_lua_block rewrite_by_lua_block`
)

// checkWebConfig asks when a web server's configuration may gain a directive
// that publishes files, or comes from somewhere that was never judged.
func (j *judge) checkWebConfig(p place, c change) {
	source := c.linkTo
	if source == "" {
		source = c.content.file
	}
	switch {
	case c.script != nil:
		j.checkWebEdit(p, c)
	case c.content.literal:
		old, _ := j.content(p)
		if c.appends {
			old = ""
		}
		j.checkDirectives(p, c.content.text, old)
		if text := c.content.text; text != "" && isLetter(text[len(text)-1]) && !strings.ContainsAny(text[strings.LastIndexAny(text, "\n;{}")+1:], "#/:.") {
			j.askWhy(ReasonExpose, "It leaves a directive unfinished, so Pipe cannot tell what it will become.")
		}
		j.draft(p, c.content.text)
	case paths.Of(source).Has(paths.WebConfig) && paths.Within(source, "/etc") && !p.is(func(file string) bool { return paths.Within(file, "/etc") }):
		// A copy for safe keeping.
	case source == "" || !paths.Of(source).Has(paths.WebConfig) || serverDir(source) != serverDir(p.real) && serverDir(source) != serverDir(p.given):
		j.askWhy(ReasonExpose, "The web server's configuration would come from somewhere that Pipe has not checked.")
	default:
		text, _ := j.content(j.resolve(source, true))
		j.draft(p, text+"\n"+j.drafts[source])
	}
}

// draft remembers lines that a file may hold by now, for a later edit of it.
func (j *judge) draft(p place, text string) {
	if j.drafts == nil {
		j.drafts = map[string]string{}
	}
	if j.steps += len(j.drafts[p.real]) / 1024; !j.overBudget() {
		j.drafts[p.real] += "\n" + text
	}
}

// serverDir returns /etc/nginx for anything beneath it, and elsewhere the
// directory that holds the file or its sites-* directory.
func serverDir(file string) string {
	file = paths.OnHost(file)
	if parts := strings.SplitN(file, "/", 4); len(parts) > 2 && parts[1] == "etc" {
		return "/etc/" + parts[2]
	}
	dir, _, _ := strings.Cut(path.Dir(file), "/sites-")
	return dir
}

func (j *judge) checkDirectives(p place, text, old string) {
	before := map[string]int{}
	for _, words := range directives(old) {
		before[strings.Join(words, " ")]++
	}
	for _, words := range directives(text) {
		if statement := strings.Join(words, " "); before[statement] > 0 {
			before[statement]--
			continue
		}
		switch {
		case anyListed(publishingDirectives, words) && !slices.Equal(words, []string{"autoindex", "off"}):
			j.askWhy(ReasonExpose, "It could publish a directory, with \""+shown(strings.Join(words, " "))+"\".")
		case listed(includingDirectives, words[0]) && !includesOwn(p, at(words, 1)):
			j.askWhy(ReasonExpose, "It includes web server configuration from "+shown(at(words, 1))+".")
		case listed(executingDirectives, words[0]), strings.HasPrefix(at(words, 1), "|"):
			j.askWhy(ReasonCode, "It makes the web server run code.")
		case listed("access_log error_log customlog errorlog pid", words[0]) && strings.HasPrefix(at(words, 1), "/") &&
			!isStandardStream(words[1]) && paths.Of(path.Clean(words[1])) != 0:
			j.askWhy(ReasonSystem, "It makes the web server write to "+shown(words[1])+".")
		}
	}
}

func includesOwn(p place, file string) bool {
	return !strings.Contains(file, "..") &&
		(!strings.HasPrefix(file, "/") || paths.Within(file, serverDir(p.real)) || strings.HasPrefix(file, "/etc/letsencrypt/options-ssl-"))
}

// directives splits configuration into statements of lower-case words, without
// whole-line comments.
func directives(text string) [][]string {
	var statements [][]string
	for line := range strings.Lines(strings.ToLower(strings.NewReplacer(`"`, "", "'", "", "\\\n", "").Replace(text))) {
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		for statement := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == ';' || r == '{' || r == '}' }) {
			if words := strings.Fields(statement); len(words) > 0 {
				statements = append(statements, words)
			}
		}
	}
	return statements
}
