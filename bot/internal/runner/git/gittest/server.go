// Package gittest serves real git repositories over HTTPS, on the loopback interface.
package gittest

import (
	"encoding/pem"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Server is a git host. A repository whose name starts with "private" wants a
// password, and one that starts with "silent" never answers.
type Server struct {
	URL string
	// CAFile is for GIT_SSL_CAINFO.
	CAFile string

	t    testing.TB
	root string
}

// New starts a server that lasts as long as the test.
func New(t testing.TB) *Server {
	t.Helper()
	s := &Server{t: t, root: t.TempDir()}
	git, err := exec.LookPath("git")
	s.must(err)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + s.root, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasPrefix(r.URL.Path, "/private"):
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasPrefix(r.URL.Path, "/silent"):
			<-r.Context().Done()
		default:
			backend.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.URL, s.CAFile = server.URL, filepath.Join(s.root, "ca.pem")
	s.must(os.WriteFile(s.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o644))
	return s
}

// Commit adds files to a repository, which it creates if need be, and returns
// its address. Content that starts with "-> " makes a symbolic link.
func (s *Server) Commit(repository string, files map[string]string) string {
	s.t.Helper()
	dir := filepath.Join(s.root, repository)
	s.must(os.MkdirAll(dir, 0o755))
	for name, content := range files {
		file := filepath.Join(dir, name)
		s.must(os.MkdirAll(filepath.Dir(file), 0o755))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			s.must(os.Symlink(target, file))
		} else {
			s.must(os.WriteFile(file, []byte(content), 0o644))
		}
	}
	s.Git(repository, "init", "--initial-branch=main")
	s.Git(repository, "add", "--all")
	s.Git(repository, "commit", "--allow-empty", "--message=Change")
	return s.URL + "/" + repository
}

// Git runs git in a repository of the server's, or in an absolute directory, and returns its output.
func (s *Server) Git(dir string, args ...string) string {
	s.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	if cmd.Dir = dir; !filepath.IsAbs(dir) {
		cmd.Dir = filepath.Join(s.root, dir)
	}
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("git %s: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
