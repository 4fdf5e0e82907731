package memory

import (
	"slices"
	"strings"
)

// document is Markdown split at its second-level headings. The first section
// has no name, and holds what precedes them.
type document []section

type section struct{ name, body string }

// fence follows code blocks, in which a line that starts with # is no heading.
type fence struct{ marker string }

// outside reports whether the next line is ordinary text.
func (f *fence) outside(line string) bool {
	line = strings.TrimSpace(line)
	switch {
	case f.marker != "":
		if strings.HasPrefix(line, f.marker) && strings.Trim(line, f.marker[:1]) == "" {
			f.marker = ""
		}
	case strings.HasPrefix(line, "```") && !strings.Contains(strings.TrimLeft(line, "`"), "`"), strings.HasPrefix(line, "~~~"):
		f.marker = strings.TrimSuffix(line, strings.TrimLeft(line, line[:1]))
	default:
		return true
	}
	return false
}

func parseDocument(text string) document {
	doc, code := document{{}}, fence{}
	for line := range strings.Lines(text) {
		if name, heading := strings.CutPrefix(line, "## "); code.outside(line) && heading && strings.TrimSpace(name) != "" {
			doc = append(doc, section{name: strings.TrimSpace(name)})
		} else {
			doc[len(doc)-1].body += line
		}
	}
	return doc
}

// nest keeps content within the named section: it drops a repeated title,
// demotes headings, and closes a code block that was left open.
func nest(content, name string) string {
	if first, rest, _ := strings.Cut(content, "\n"); strings.HasPrefix(first, "#") && strings.EqualFold(strings.Trim(first, "# \r"), name) {
		content = rest
	}
	var nested strings.Builder
	var code fence
	for line := range strings.Lines(content + "\n") {
		if code.outside(line) && (strings.HasPrefix(line, "# ") || strings.HasPrefix(line, "## ")) {
			line = "###" + strings.TrimLeft(line, "#")
		}
		nested.WriteString(line)
	}
	return nested.String() + code.marker
}

func (d document) find(name string) int {
	return slices.IndexFunc(d, func(s section) bool { return strings.EqualFold(s.name, name) })
}

// open returns the named section, which it adds at the end if need be.
func (d *document) open(name string) *section {
	if d.find(name) < 0 {
		*d = append(*d, section{name: name})
	}
	return &(*d)[d.find(name)]
}

func (d *document) remove(name string) bool {
	i := d.find(name)
	if i >= 0 {
		*d = slices.Delete(*d, i, i+1)
	}
	return i >= 0
}

func (d document) names() []string {
	var names []string
	for _, s := range d[1:] {
		names = append(names, s.name)
	}
	return names
}

func (d document) String() string {
	var parts []string
	for _, s := range d {
		if s.name != "" {
			parts = append(parts, "## "+s.name)
		}
		if body := strings.Trim(s.body, "\r\n"); body != "" {
			parts = append(parts, body)
		}
	}
	return strings.Join(parts, "\n\n") + "\n"
}
