package classify

import (
	"path"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/security/paths"
)

// isStandardStream recognises the names that lead to no file.
func isStandardStream(file string) bool {
	return strings.HasPrefix(file, "/dev/") && listed("/dev/null /dev/stdin /dev/stdout /dev/stderr /dev/fd/0 /dev/fd/1 /dev/fd/2", file)
}

// read judges showing a file's content, and returns its real path.
func (j *judge) read(dir, file string) string {
	if file == "-" || file == "" || isStandardStream(file) {
		return ""
	}
	p := j.resolve(absolute(dir, file), true)
	j.checkRead(p)
	// A pattern that is meant to reach secrets asks even if none is there today.
	if pattern := j.globbed[file]; pattern != "" && pattern != file && paths.MatchesSecret(path.Clean(absolute(dir, pattern))) {
		j.askWhy(ReasonSecret, shown(pattern)+" can match files that hold credentials.")
	}
	if reads := &j.effects().Reads; !strings.Contains(p.real, unknown) && len(*reads) < maxWords {
		*reads = appendNew(*reads, p.real)
	}
	return p.real
}

func (j *judge) checkRead(p place) {
	switch {
	case p.is(j.isPrivate), p.info == nil && strings.ContainsAny(p.given, "*?[") && j.patternIsPrivate(p):
		j.askWhy(ReasonPipe, shown(p.given)+" holds Pipe's own configuration or data.")
		j.ask(ReasonSecret)
	case p.class().Has(paths.Secret), p.info == nil && strings.ContainsAny(p.given, "*?[") && p.is(paths.MatchesSecret):
		j.askWhy(ReasonSecret, shown(p.given)+" can hold credentials, which would reach the model or the chat.")
	case p.relinked || strings.Contains(p.given, unknown):
		j.askWhy(ReasonDynamic, "Where "+shown(p.given)+" leads is only known once it runs.")
	}
}

func (j *judge) patternIsPrivate(p place) bool {
	return slices.ContainsFunc(j.privatePaths(), func(private string) bool {
		for pattern := p.real; pattern != "/"; pattern = path.Dir(pattern) {
			if ok, _ := path.Match(pattern, private); ok {
				return true
			}
		}
		return false
	})
}

// checkClientConfig allows a client to load settings only from files that cannot
// have been written unasked, as they can name a program or a statement to run.
func (c *call) checkClientConfig(files []string) {
	for _, file := range files {
		if !c.resolve(absolute(c.st.dir, file), true).class().Has(paths.Secret | paths.System) {
			c.askOpaque(ReasonCode, "The settings in "+shown(file)+" can make "+c.name+" run anything.")
		}
	}
}

// readTree judges showing the content of everything beneath a directory.
func (j *judge) readTree(dir, file string) {
	j.read(dir, file)
	p := j.resolve(absolute(dir, file), true)
	if j.holdsSecrets(p) {
		j.askWhy(ReasonSecret, "Credentials are kept beneath "+shown(p.given)+". Name a narrower directory.")
	}
	if slices.ContainsFunc(j.privatePaths(), func(private string) bool { return paths.Within(private, paths.OnHost(p.real)) }) {
		j.result.Reasons = appendNew(j.result.Reasons, ReasonPipe)
	}
}

func (j *judge) holdsSecrets(p place) bool {
	return p.private || p.relinked || slices.Contains(j.relinked, p.real) || p.is(func(dir string) bool {
		return dir == j.facts.Home || paths.HoldsSecrets(dir) || j.isPrivate(dir) ||
			strings.ContainsAny(dir, "*?[") && (paths.MatchesSecret(dir) || j.patternIsPrivate(p)) ||
			slices.ContainsFunc(j.privatePaths(), func(private string) bool { return paths.Within(private, dir) })
	})
}

// maxLookedAt bounds the search of a directory for secrets.
const maxLookedAt = 2000

// containsSecret looks through the top of a real directory for files named like secrets.
func (j *judge) containsSecret(p place) bool {
	seen := 0
	for queue := []string{p.real}; p.isDir() && len(queue) > 0 && seen < maxLookedAt; queue = queue[1:] {
		for _, entry := range j.entries(queue[0]) {
			seen++
			file := absolute(queue[0], entry.Name())
			if paths.Of(file).Has(paths.Secret) {
				return true
			}
			if entry.IsDir() && !listed(".git node_modules vendor", entry.Name()) {
				queue = append(queue, file)
			}
		}
	}
	return false
}
