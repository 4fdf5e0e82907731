package app

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/pipe-chatops/pipe/bot/internal/config"
	"github.com/pipe-chatops/pipe/security/classify"
	"github.com/pipe-chatops/pipe/security/sandbox"
)

// Facts tells the classifier about this machine and this installation.
func Facts(cfg *config.Config) classify.Facts {
	facts := classify.Facts{Dir: "/", Workshop: cfg.Workshop.Dir, WorkshopAsks: !cfg.Workshop.Autonomy, Protected: cfg.Security.Protected}
	facts.Rules = cfg.Security.CommandRules()
	facts.Pipe.Names = []string{strconv.Itoa(os.Getpid())} // so that "kill PID" counts as stopping Pipe
	if home, err := os.UserHomeDir(); err == nil {
		facts.Home = home
		if info, err := os.Stat(home); err == nil && info.IsDir() {
			facts.Dir = home
		}
	}
	facts.Pipe.Private = withRealPaths(cfg.DataDir, PluginStateDir(cfg), cfg.File, cfg.EnvFile)
	if self, err := os.Executable(); err == nil {
		dir := filepath.Dir(self)
		plugins, _ := filepath.Glob(filepath.Join(dir, "pipe-plugin-*"))
		facts.Pipe.Installed = withRealPaths(append(plugins, self, filepath.Join(dir, sandbox.ProgramName))...)
	}
	return facts
}

// withRealPaths lists each path that is set, and where its symlinks lead.
func withRealPaths(paths ...string) []string {
	var all []string
	for _, path := range paths {
		if path == "" {
			continue
		}
		all = append(all, path)
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			all = append(all, resolved)
		}
	}
	return slices.Compact(all)
}
