package runner

import (
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// environment is all that a script inherits: nothing secret, and nothing that
// makes a shell or the loader run other code.
func environment() []string {
	env := []string{
		"PATH=" + strings.Join(searchPath(), ":"), "LANG=" + locale(), "TERM=dumb", "NO_COLOR=1",
		"PAGER=cat", "GIT_PAGER=cat", "SYSTEMD_PAGER=", "EDITOR=false",
		"GIT_TERMINAL_PROMPT=0", "DEBIAN_FRONTEND=noninteractive",
	}
	if current, err := user.Current(); err == nil {
		env = append(env, "HOME="+current.HomeDir, "USER="+current.Username, "LOGNAME="+current.Username)
	}
	for _, name := range []string{
		"HOME", "TZ", "TMPDIR", "XDG_RUNTIME_DIR", "DOCKER_HOST", "DOCKER_CONTEXT",
		"KUBECONFIG", "KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT",
		"http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY",
	} {
		if value := os.Getenv(name); value != "" && !holdsPassword(value) {
			env = slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
			env = append(env, name+"="+value)
		}
	}
	return env
}

// holdsPassword recognises an address such as http://user:password@proxy.
func holdsPassword(value string) bool {
	credentials, _, found := strings.Cut(strings.Replace(value, "://", "", 1), "@")
	return found && strings.Contains(credentials, ":")
}

// searchPath is Pipe's own PATH, completed with the system directories. A
// relative entry is dropped: it would let the working directory supply "ls".
func searchPath() []string {
	var dirs []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH") + ":/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin") {
		if filepath.IsAbs(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// locale gives English messages, which the fuse and the model expect, with UTF-8 names intact.
func locale() string {
	if runtime.GOOS == "darwin" {
		return "en_US.UTF-8"
	}
	return "C.UTF-8"
}
