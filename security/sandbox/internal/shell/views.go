package shell

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/pipe-chatops/pipe/security/classify"
	"github.com/pipe-chatops/pipe/security/paths"
	"github.com/pipe-chatops/pipe/security/sandbox/internal/confine"
	"github.com/pipe-chatops/pipe/security/sandbox/internal/wire"
)

// rulesetFD is where a program's first extra file arrives.
const rulesetFD = 3

// views works out each profile's view of the files, once for a script.
type views struct {
	script wire.Script

	mu    sync.Mutex
	built map[classify.Profile]view
}

type view struct {
	files   confine.Files
	ruleset *os.File
}

func newViews(script wire.Script) *views {
	return &views{script: script, built: map[classify.Profile]view{}}
}

// apply gives the program its view and a temporary directory.
func (v *views) apply(profile classify.Profile, program *confine.Program, cmd *exec.Cmd) error {
	view, err := v.of(profile)
	if err != nil {
		return err
	}
	if view.ruleset != nil {
		program.Ruleset, cmd.ExtraFiles = rulesetFD, []*os.File{view.ruleset}
	} else if v.script.Mounts {
		program.Mounts = &view.files
	}
	if temp := v.tempFor(program.User); temp != "" {
		cmd.Env = append(cmd.Env, "TMPDIR="+temp)
	}
	return nil
}

func (v *views) of(profile classify.Profile) (view, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	built, ok := v.built[profile]
	if ok || v.script.Kernel.Landlock == 0 && !v.script.Mounts {
		return built, nil
	}
	facts := v.script.Facts
	built.files = confine.Files{Hidden: facts.PrivatePaths(), Temp: v.script.Temp}
	if profile == classify.ProfileRead {
		built.files.Hidden = append(built.files.Hidden, secretPlaces(facts.Home)...)
	}
	inWorkshop := func(path string) bool { return paths.Within(path, facts.Workshop) }
	// Whoever can write in the workshop must not be able to make it lead elsewhere.
	if info, err := os.Lstat(facts.Workshop); err == nil && info.IsDir() && !slices.ContainsFunc(built.files.Hidden, inWorkshop) {
		built.files.Except = []string{facts.Workshop}
	}
	if v.script.Kernel.Landlock > 0 {
		var err error
		if built.ruleset, err = built.files.Ruleset(v.script.Kernel); err != nil {
			return built, err
		}
	}
	v.built[profile] = built
	return built, nil
}

// secretPlaces lists the known secrets that exist, the host's too when Pipe runs
// in a container.
func secretPlaces(home string) []string {
	roots := []string{""}
	if _, err := os.Stat("/hostfs"); err == nil {
		roots = append(roots, "/hostfs")
	}
	var found []string
	for _, root := range roots {
		homes, _ := filepath.Glob(root + "/home/*") // once, rather than for each pattern
		for _, pattern := range paths.SecretPlaces(home) {
			parents := []string{root}
			if rest, ok := strings.CutPrefix(pattern, "/home/*"); ok {
				parents, pattern = homes, rest
			}
			for _, parent := range parents {
				matches, _ := filepath.Glob(parent + pattern) // an odd home directory matches nothing
				found = append(found, slices.DeleteFunc(matches, func(path string) bool { return !paths.Of(path).Has(paths.Secret) })...)
			}
		}
	}
	return found
}

// tempFor returns a temporary directory that the user can write to, or "".
func (v *views) tempFor(user *syscall.Credential) string {
	if user == nil || v.script.Temp == "" {
		return v.script.Temp
	}
	dir := filepath.Join(v.script.Temp, "user-"+strconv.Itoa(int(user.Uid)))
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return ""
	}
	if errors.Join(os.Chmod(v.script.Temp, 0o711), os.Lchown(dir, int(user.Uid), int(user.Gid))) != nil {
		return ""
	}
	return dir
}
