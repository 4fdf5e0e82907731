package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/security/sandbox/internal/confine"
)

const (
	processCaveat = "Pipe's sandbox hides other processes' open files, memory maps and I/O counters under /proc. Use ps, lsof -p or ss -p."
	mountsCaveat  = "This read ran on Pipe's own read-only mounts. File systems look read-only here even if they are not, and secret directories look empty."
	namesCaveat   = "Pipe's sandbox cannot reach this server's directory service, so find does not know some users and groups by name. Look up their ids with getent."
)

func inProcess(path string) bool {
	rest, ok := strings.CutPrefix(path, "/proc/")
	return ok && strings.IndexAny(rest, "123456789") == 0
}

// caveats says how the program's answer may differ from an unconfined one's.
func caveats(program confine.Program, argv []string) []string {
	var sentences []string
	if program.Mounts != nil {
		sentences = append(sentences, mountsCaveat)
	}
	if (program.Ruleset != 0 || program.Mounts != nil) && slices.ContainsFunc(argv, needsTracing) {
		sentences = append(sentences, processCaveat)
	}
	if argv[0] == "find" && program.Kernel.Seccomp && !program.Sockets && usesDirectoryService() {
		sentences = append(sentences, namesCaveat)
	}
	return sentences
}

// needsTracing recognises the entries that the kernel shows only to those who
// could trace the process.
func needsTracing(path string) bool {
	open := []string{"status", "stat", "statm", "cmdline", "comm", "limits", "cgroup", "mounts", "mountinfo", "oom_score", "oom_score_adj", "sched"}
	return inProcess(path) && !slices.Contains(open, filepath.Base(path))
}

func usesDirectoryService() bool {
	config, _ := os.ReadFile("/etc/nsswitch.conf")
	for line := range strings.Lines(string(config)) {
		if sources, ok := strings.CutPrefix(line, "passwd:"); ok {
			return strings.Contains(sources, "sss") || strings.Contains(sources, "ldap") || strings.Contains(sources, "winbind")
		}
	}
	return false
}
