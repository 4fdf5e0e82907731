// Package git copies repositories without running anything of theirs: no
// hooks, submodules, filters or prompts, and one commit deep.
package git

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// Source is a checked address of a repository.
type Source struct {
	url, ref, host string
}

// ParseSource accepts https://HOST/PATH and git@HOST:PATH. Ref is a branch or
// a tag, and may be empty.
func ParseSource(address, ref string) (Source, error) {
	source := Source{url: address, ref: ref}
	if rest, ok := strings.CutPrefix(address, "git@"); ok {
		if host, path, _ := strings.Cut(rest, ":"); plain(host, ".-") && plain(strings.TrimLeft(path, "/~"), "._-/~+") {
			source.host = host
		}
	} else if parsed, err := url.Parse(address); err == nil && strings.HasPrefix(address, "https://") {
		if parsed.User != nil {
			return Source{}, errors.New("The address holds credentials, which git would store. For a private repository use git@HOST:PATH and a deploy key.")
		}
		if plain(address, "._-/~+:%[]") && len(parsed.Path) > 1 {
			source.host = parsed.Hostname()
		}
	}
	switch {
	case source.host == "":
		return Source{}, errors.New("A repository's address must look like https://HOST/PATH or git@HOST:PATH.")
	case ref != "" && !plain(ref, "._-/+"):
		return Source{}, fmt.Errorf("%.60q is not the name of a branch or tag.", ref)
	}
	return source, nil
}

// Host returns the name or address of the repository's server.
func (s Source) Host() string { return s.host }

// plain reports whether text is letters, digits and marks, and cannot be taken for an option.
func plain(text, marks string) bool {
	return text != "" && len(text) <= 500 && text[0] != '-' && !strings.ContainsFunc(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(marks, r)
	})
}
