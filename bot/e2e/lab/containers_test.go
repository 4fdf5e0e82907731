//go:build lab

package lab

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/e2e/lab/labtest"
	"github.com/pipe-chatops/pipe/bot/internal/runner/docker"
)

func newLauncher(t *testing.T) *docker.Launcher {
	engine := docker.New("")
	t.Cleanup(func() { harness.Must(t, engine.Close()) })
	return docker.NewLauncher(engine, filepath.Join(t.TempDir(), "id"))
}

func TestAServiceIsNobodyAndKeepsItsState(t *testing.T) {
	t.Parallel()
	launcher := newLauncher(t)
	t.Cleanup(func() { harness.Must(t, launcher.RemoveState(context.Background(), "echo")) })
	service := docker.Service{
		Name: "echo", Image: labtest.TinyImage(t), State: true, Network: docker.NoNetwork,
		Args: []string{"sh", "-c", `echo noise >&2; while read -r word; do echo "$word" >> ~/words; echo $(id -u) $(cat /state/words); done`},
	}
	for _, turn := range [][2]string{{"one", "65534 one\n"}, {"two", "65534 one two\n"}} {
		process, err := launcher.Attach(t.Context(), service)
		harness.Must(t, err)
		fmt.Fprintln(process, turn[0])
		if line, err := bufio.NewReader(process).ReadString('\n'); line != turn[1] {
			t.Errorf("got %q (%v), want %q", line, err, turn[1])
		}
		harness.Must(t, process.Close())
	}

	service.State, service.Args = false, []string{"sh", "-c", "echo out; echo err >&2; exit 3"}
	process, err := launcher.Follow(t.Context(), service)
	harness.Must(t, err)
	log, err := io.ReadAll(process)
	harness.Contains(t, fmt.Sprint(string(log), err), "out\n", "err\n", "exited with code 3")
	harness.Must(t, process.Close())
}

func TestACommittedImageStartsAsItsBaseDid(t *testing.T) {
	t.Parallel()
	for name, recipe := range map[string]string{"plain": `CMD ["echo", "a"]`, "entry": "USER nobody\nENTRYPOINT [\"echo\"]"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			base := "pipe-lab-commit:" + strings.ToLower(rand.Text()[:8])
			build := exec.Command("docker", "build", "--force-rm", "--tag="+base, "-")
			build.Stdin = strings.NewReader("FROM " + labtest.TinyImage(t) + "\nENV BASE=" + base + "\n" + recipe)
			harness.Must(t, build.Run())
			fixed := base + "-fixed"
			t.Cleanup(func() { labtest.Docker(t, "rmi", "--force", fixed, base) })

			result, err := newLauncher(t).Run(t.Context(), docker.Task{
				Image: base, Commit: fixed, Network: docker.NoNetwork, Timeout: time.Minute,
				Env: []string{"FIX=mended"}, Command: []string{"sh", "-ec", "echo $FIX > /etc/fix; chown 1:1 /etc/fix"},
			})
			if err != nil || result.ExitCode != 0 {
				t.Fatalf("%+v, %v", result, err)
			}
			const start = "--format={{.Config.User}} {{.Config.Entrypoint}} {{.Config.Cmd}} {{.Config.Env}} {{.Config.WorkingDir}} {{.Config.Healthcheck}}"
			if before, after := labtest.Docker(t, "inspect", start, base), labtest.Docker(t, "inspect", start, fixed); before != after {
				t.Errorf("%s became %s", before, after)
			}
			// With the installation's id, the next sweep would remove the image's containers.
			harness.Contains(t, labtest.Docker(t, "inspect", "--format={{json .Config.Labels}}", fixed), `"pipe.installation":""`)
			harness.Contains(t, labtest.Docker(t, "run", "--rm", "--network=none", "--entrypoint=cat", fixed, "/etc/fix"), "mended")
		})
	}
}
