package update

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "EMAIL=test@example.test", "GIT_AUTHOR_NAME=t", "GIT_COMMITTER_NAME=t"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// installed returns an installation of a project whose build copies a script.
func installed(t *testing.T) (installer Installer, dir string) {
	dir = t.TempDir()
	shell(t, dir, `mkdir bin data; echo old >bin/pipe; git init -q origin; cd origin
		printf 'build:\n\tmkdir bin\n\tinstall program bin/pipe\n' >Makefile
		git add .; git commit -qm first; git clone -q . ../clone`)
	return Installer{Build: Build{Source: filepath.Join(dir, "clone")}, BinDir: filepath.Join(dir, "bin"), DataDir: filepath.Join(dir, "data"), Out: io.Discard}, dir
}

func publish(t *testing.T, dir, program string) (commit string) {
	return shell(t, dir, `cd origin; printf '#!/bin/sh\n`+program+`\n' >program; git add .; git commit -qm '`+program+`'; git rev-parse HEAD`)
}

func TestAnUpdateStopsAtTheApprovedCommit(t *testing.T) {
	installer, dir := installed(t)
	approved := publish(t, dir, "echo 42")
	publish(t, dir, "echo 42 # later")
	if offer, err := installer.Check(t.Context()); err != nil || strings.Count(offer.Log, "echo 42") != 2 {
		t.Fatalf("%+v, %v", offer, err)
	}
	if err := installer.Apply(t.Context(), approved); err != nil {
		t.Fatal(err)
	}
	if got := shell(t, dir, "tail -n 1 bin/pipe; cat data/previous/pipe; git -C clone rev-parse HEAD"); got != "echo 42\nold\n"+approved {
		t.Errorf("got %q", got)
	}
}

func TestWhatIsNeverInstalled(t *testing.T) {
	for want, prepare := range map[string]func(dir string) (commit string){
		"trial run": func(dir string) string { return publish(t, dir, "exit 3") },
		"make ended": func(dir string) string {
			return shell(t, dir, "cd origin; git commit -q --allow-empty -m 'no program'; git rev-parse HEAD")
		},
		"not be a fast-forward": func(dir string) string {
			return shell(t, dir, "git -C origin commit -q --amend -m rewritten")
		},
		"not between": func(dir string) string {
			publish(t, dir, "echo 42")
			return shell(t, dir, "git -C clone commit-tree -p HEAD -m local 'HEAD^{tree}'")
		},
		"another update": func(dir string) string {
			release, err := claim(filepath.Join(dir, "data", "update"))
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(release)
			return publish(t, dir, "echo 42")
		},
	} {
		installer, dir := installed(t)
		if err := installer.Apply(t.Context(), prepare(dir)); err == nil || !strings.Contains(err.Error(), want) || shell(t, dir, "cat bin/pipe") != "old" {
			t.Errorf("%s: got %v", want, err)
		}
	}
}
