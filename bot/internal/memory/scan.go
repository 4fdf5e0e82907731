package memory

import (
	"context"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/sdk/server"
)

// ScanQuery names the inspection that Scanner answers. Its prefix keeps it from plugins.
const ScanQuery = "pipe_scan"

const (
	scanDepth      = 4
	scanDirs       = 5_000 // for each root
	scanDirEntries = 2_000
	scanTimeout    = 30 * time.Second
	maxGitConfig   = 64 << 10
)

// Scanner finds projects by the names of their files. It follows no link below
// its roots, and opens no file but a repository's config.
type Scanner struct {
	// HostRoot is where the server's files are; Roots are paths on the server.
	HostRoot    string
	Roots       []string
	Containers  func(context.Context) ([]server.Container, error)
	HoldsSecret func(text string) bool
}

// findings is the answer to ScanQuery. Gaps says what was not looked at.
type findings struct {
	Places []place  `json:"places"`
	Gaps   []string `json:"gaps,omitempty"`
}

// Inspect answers ScanQuery.
func (s Scanner) Inspect(ctx context.Context, _ action.Actor, _ json.RawMessage) (json.RawMessage, error) {
	ctx, cancel := context.WithTimeout(ctx, scanTimeout)
	defer cancel()
	var result findings
	found := map[string]place{}
	containers, err := s.Containers(ctx)
	if err != nil {
		result.Gaps = append(result.Gaps, "Docker did not answer, so its compose projects may be missing.")
	}
	for _, root := range s.Roots {
		if !s.walk(ctx, root, found) {
			result.Gaps = append(result.Gaps, root+" is too large to search whole.")
		}
	}
	for _, c := range containers {
		if len(c.ComposeFiles) > 0 {
			dir := path.Dir(c.ComposeFiles[0])
			found[dir] = place{dir, "compose", "compose project " + c.Project, found[dir].Remote}
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(found)) {
		p := found[dir]
		if s.HoldsSecret(p.Remote) || p.check() != nil {
			p.Remote = ""
		}
		if p.check() == nil && !s.HoldsSecret(p.String()) {
			result.Places = append(result.Places, p)
		}
	}
	return json.Marshal(result)
}

// walk goes level by level, so that a spent budget costs only the deepest
// directories. It reports whether it saw them all.
func (s Scanner) walk(ctx context.Context, top string, found map[string]place) bool {
	root, err := os.OpenRoot(filepath.Join("/", s.HostRoot, top))
	if err != nil {
		return true
	}
	defer root.Close()
	type visit struct {
		dir       string
		depth     int
		inProject bool
	}
	queue, whole := []visit{{dir: "."}}, true
	for i := 0; i < len(queue); i++ {
		if ctx.Err() != nil {
			return false
		}
		at := queue[i]
		entries := list(root, at.dir)
		if p := recognise(entries, at.inProject); p.Kind != "" {
			p.Path, p.Remote = path.Join(top, at.dir), origin(root, at.dir)
			found[p.Path], at.inProject = p, true
		}
		for _, entry := range entries {
			dir := path.Join(at.dir, entry.Name())
			switch {
			case !entry.IsDir() || at.depth == scanDepth || holdsOthersCode(dir):
			case len(queue) == scanDirs:
				whole = false
			default:
				queue = append(queue, visit{dir, at.depth + 1, at.inProject})
			}
		}
	}
	return whole
}

func list(root *os.Root, dir string) []fs.DirEntry {
	// The trailing "/." fails, rather than blocks, if a pipe has taken the directory's place.
	file, err := root.Open(dir + "/.")
	if err != nil {
		return nil
	}
	defer file.Close()
	entries, _ := file.ReadDir(scanDirEntries)
	return entries
}

func holdsOthersCode(dir string) bool {
	name := path.Base(dir)
	return name[0] == '.' || strings.HasSuffix("/"+dir, "/go/pkg") ||
		slices.Contains([]string{"node_modules", "vendor", "venv", "site-packages", "__pycache__", "snap"}, name)
}

// recognise names what a directory holds. The parts of a project count only
// if they are a compose project or a repository of their own.
func recognise(entries []fs.DirEntry, inProject bool) place {
	has := func(names ...string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return slices.Contains(names, entry.Name()) })
	}
	var p place
	for _, language := range []struct{ name, files string }{
		{"Node.js", "package.json"}, {"Python", "pyproject.toml requirements.txt Pipfile"}, {"Go", "go.mod"},
		{"PHP", "composer.json"}, {"Ruby", "Gemfile"}, {"Rust", "Cargo.toml"}, {"Java", "pom.xml build.gradle"},
	} {
		if has(strings.Fields(language.files)...) {
			p.Description = strings.TrimPrefix(p.Description+", "+language.name, ", ")
		}
	}
	switch {
	case has("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"):
		p.Kind = "compose"
	case has(".git"):
		p.Kind = "repo"
	case inProject:
	case p.Description != "":
		p.Kind = "app"
	case has("index.html", "index.php"):
		p.Kind = "site"
	}
	return p
}

// origin returns the address of a repository's remote of that name.
func origin(root *os.Root, dir string) string {
	file := path.Join(dir, ".git/config")
	if info, err := root.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxGitConfig {
		return ""
	}
	config, _ := root.ReadFile(file)
	_, section, _ := strings.Cut(string(config), `[remote "origin"]`)
	section, _, _ = strings.Cut(section, "\n[")
	for line := range strings.Lines(section) {
		if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "url" {
			return withoutCredentials(strings.Trim(value, " \t\r\n\""))
		}
	}
	return ""
}
