package shell

import (
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// liesWhenConfined recognises what the classifier's profiles cannot, because it
// depends on a path or on this machine.
func liesWhenConfined(from invocation, argv []string) bool {
	switch argv[0] {
	case "ls", "readlink", "realpath", "stat": // which can neither change nor show a file's content
		return slices.ContainsFunc(argv[1:], inProcess)
	case "crontab", "ping":
		// For an ordinary user, these work by a privilege that confinement takes away.
		path, err := from.lookPath(argv[0])
		return err == nil && (os.Geteuid() != 0 || from.user != nil) && isPrivileged(path)
	}
	return false
}

func isPrivileged(path string) bool {
	if info, err := os.Stat(path); err == nil && info.Mode()&(os.ModeSetuid|os.ModeSetgid) != 0 {
		return true
	}
	_, err := unix.Getxattr(path, "security.capability", nil)
	return err == nil
}

const caddyCaveat = "Pipe validated this as the user caddy, because a log file that root created would keep Caddy from starting."

func validatesCaddy(argv []string) bool {
	return argv[0] == "caddy" && (slices.Contains(argv, "validate") || slices.Contains(argv, "--validate"))
}

// unpacksToLook recognises dpkg, which unpacks a package's description into its
// temporary directory and gives up if it cannot set the files' owners.
func unpacksToLook(argv []string) bool { return argv[0] == "dpkg" || argv[0] == "dpkg-deb" }

// withoutCaches has apt build its index in memory, and nstat do without its
// history. Each would try to save its file, and give up when it cannot.
func withoutCaches(argv []string) []string {
	if argv[0] == "nstat" {
		return slices.Insert(slices.Clone(argv), 1, "-a", "-s")
	}
	if !slices.Contains([]string{"apt", "apt-get", "apt-cache", "apt-mark"}, argv[0]) || len(argv) == 1 {
		return argv
	}
	return slices.Concat(argv[:1], []string{"-o", "Dir::Cache::pkgcache=", "-o", "Dir::Cache::srcpkgcache="}, argv[1:])
}

// gitSettings keeps a repository's hooks and monitor from starting at all. The
// filters and diff drivers that it configures do start, confined as git is.
func gitSettings(argv []string) []string {
	git := slices.ContainsFunc(argv, func(arg string) bool {
		return arg == "git" || strings.HasSuffix(arg, "/git") || strings.Contains(arg, "git ")
	})
	if !git || slices.Contains(argv, "config") { // which would show these settings as the user's own
		return nil
	}
	return []string{
		"GIT_OPTIONAL_LOCKS=0", "GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=core.fsmonitor", "GIT_CONFIG_VALUE_0=",
		"GIT_CONFIG_KEY_1=core.hooksPath", "GIT_CONFIG_VALUE_1=" + os.DevNull,
	}
}
