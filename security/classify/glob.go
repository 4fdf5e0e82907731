package classify

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// glob expands a flattened word against the file system. A pattern without a
// match stays as it is, as in the shell.
func (j *judge) glob(word string, st state) []string {
	text := unescape(word)
	if !hasWildcard(word) || strings.Contains(word, unknown) {
		return []string{text}
	}
	pattern := strings.ReplaceAll(word, "[!", "[^")
	// A class such as [:alpha:] counts only inside brackets, so http://[::1]/ has none.
	_, bracketed, _ := strings.Cut(word, "[")
	if _, err := path.Match(pattern, ""); err != nil || mentions(bracketed, "[: [= [.") {
		j.askWhy(ReasonDynamic, "Pipe cannot tell what the pattern "+text+" matches.")
	}
	for _, w := range j.effects().Writes {
		if wouldMatch(absolute(st.dir, pattern), w.Path) && !j.exists(w.Path) {
			j.askWhy(ReasonDynamic, "The pattern "+text+" would match a file that the command makes first.")
		}
	}
	matches := j.matching(pattern, st.dir)
	if len(matches) == 0 {
		matches = []string{text}
	}
	if j.globbed == nil {
		j.globbed = map[string]string{}
	}
	for _, match := range matches {
		j.globbed[match] = text
	}
	return matches
}

// wouldMatch reports whether the file is, or lies on the way to, a match.
func wouldMatch(pattern, file string) bool {
	for pattern = path.Clean(pattern); pattern != "/" && pattern != "."; pattern = path.Dir(pattern) {
		if ok, _ := path.Match(path.Base(pattern), path.Base(file)); ok && hasWildcard(pattern) {
			return true
		}
	}
	return false
}

func hasWildcard(word string) bool {
	for i := 0; i < len(word); i++ {
		switch word[i] {
		case '\\':
			i++
		case '*', '?':
			return true
		case '[':
			if i+2 < len(word) && strings.Contains(word[i+2:], "]") {
				return true
			}
		}
	}
	return false
}

const maxMatches = 10_000

func (j *judge) matching(pattern, dir string) []string {
	if j.facts.Files == nil {
		return nil
	}
	found := []string{""}
	for i, part := range strings.Split(pattern, "/") {
		var next []string
		for _, prefix := range found {
			if i > 0 {
				prefix += "/"
			}
			if !hasWildcard(part) {
				next = append(next, prefix+unescape(part))
				continue
			}
			for _, entry := range j.entries(absolute(dir, prefix)) {
				hidden := entry.Name()[0] == '.' && !strings.HasPrefix(unescape(part), ".")
				if ok, _ := path.Match(part, entry.Name()); ok && !hidden {
					next = append(next, prefix+entry.Name())
				}
			}
			if len(next) > maxMatches || j.overBudget() {
				j.askWhy(ReasonDynamic, "A pattern matches too many files to judge. Use find, or a narrower pattern.")
				return nil
			}
		}
		found = next
	}
	return slices.DeleteFunc(found, func(match string) bool {
		p := j.resolve(absolute(dir, match), strings.HasSuffix(match, "/"))
		return p.info == nil || strings.HasSuffix(match, "/") && !p.info.IsDir()
	})
}

func (j *judge) entries(dir string) []fs.DirEntry {
	p := j.resolve(dir, true)
	if !p.isDir() {
		return nil
	}
	entries, _ := fs.ReadDir(j.facts.Files, fsName(p.real)) // the shell skips what it cannot list, too
	return entries
}
