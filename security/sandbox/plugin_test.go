//go:build linux

package sandbox

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/security/sandbox/internal/confine"
)

func (w *world) plugin(job probeJob) Plugin {
	binary, err := os.ReadFile(built("probe"))
	must(w, err)
	plugin := Plugin{Path: built("probe"), SHA256: fmt.Sprintf("%x", sha256.Sum256(binary)), StateDir: w.at("state"), SocketDir: w.at("socket")}
	if os.Geteuid() == 0 {
		plugin.UID = nobody - 1
	}
	w.aim("state", job)
	return plugin
}

// launch runs a plugin to its end, with what go-plugin would pass on.
func (w *world) launch(plugin Plugin) (string, error) {
	launch, err := w.box.Plugin(plugin)
	if err != nil {
		return "", err
	}
	defer launch.Close()
	var output bytes.Buffer
	launch.Cmd.Stdin, launch.Cmd.Stdout = strings.NewReader(canary), &output
	launch.Cmd.Env = append(launch.Cmd.Env, "SECRET="+canary, "PLUGIN_PROTOCOL_VERSIONS=1")
	err = errors.Join(launch.Start(launch.Cmd.Start), launch.Cmd.Wait())
	return output.String(), err
}

func TestPluginCanOnlyUseItsDirectories(t *testing.T) {
	t.Parallel()
	for _, abi := range []int{1, 2, confine.Detect().Landlock} {
		w := newWorldOn(t, Off, confine.Kernel{Landlock: min(abi, confine.Detect().Landlock), Seccomp: true})
		if w.box.kernel.Landlock == 0 {
			t.Skip("no Landlock")
		}
		if got, err := w.launch(w.plugin(probeJob{})); got != "temp " || err != nil {
			t.Errorf("ABI %d: %s, %v", abi, got, err)
		}
	}
}

func TestPluginWithoutLandlock(t *testing.T) {
	t.Parallel()
	w := newWorldOn(t, Auto, confine.Kernel{Seccomp: true})
	got, err := w.launch(w.plugin(probeJob{}))
	if !strings.HasSuffix(got, "append remove ") && !strings.HasSuffix(got, "via-proc remove ") || err != nil { // files, but nothing after them
		t.Errorf("%s, %v", got, err)
	}
}

func TestPluginInheritsNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	plugin := w.plugin(probeJob{Job: "inherited"})
	plugin.Env = []string{"COOKIE=1"}
	env := []string{"TMPDIR=" + plugin.SocketDir, "PLUGIN_UNIX_SOCKET_DIR=" + plugin.SocketDir, "COOKIE=1", "PLUGIN_PROTOCOL_VERSIONS=1"}
	want := fmt.Sprintf(`%q "" %d`, env, max(int(plugin.UID), os.Geteuid()))
	if got, err := w.launch(plugin); got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestPluginRefusals(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("text", "#")
	for want, change := range map[string]func(*Plugin){
		ErrChecksum.Error(): func(p *Plugin) { p.SHA256 = strings.Repeat("0", 64) },
		"needs a checksum":  func(p *Plugin) { p.SHA256 = "" },
		"too long":          func(p *Plugin) { p.SocketDir += strings.Repeat("x", 100) },
		"static binary":     func(p *Plugin) { p.Path, p.SHA256 = w.at("text"), fmt.Sprintf("%x", sha256.Sum256([]byte("#"))) },
	} {
		plugin := w.plugin(probeJob{Job: "inherited"})
		change(&plugin)
		if got, err := w.launch(plugin); got != "" || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %q, %v", want, got, err)
		}
	}
}

func TestPluginIsTheFileThatWasOpened(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	plugin := w.plugin(probeJob{Job: "inherited"})
	plugin.Path = w.at("link")
	must(t, os.Symlink(built("probe"), plugin.Path))
	launch, err := w.box.Plugin(plugin)
	must(t, err)
	defer launch.Close()
	must(t, errors.Join(os.Remove(plugin.Path), os.Symlink("/bin/false", plugin.Path)))
	must(t, errors.Join(launch.Start(launch.Cmd.Start), launch.Cmd.Wait()))
}

func TestPluginMemoryLimit(t *testing.T) {
	t.Parallel()
	for size, least := range map[int]int{4 << 20: 128, 1 << 30: 0} {
		w := newWorld(t)
		plugin := w.plugin(probeJob{Job: "allocate", Size: size})
		plugin.Memory = 256 << 20
		got, err := w.launch(plugin)
		lines := strings.Fields("0 " + got)
		if reached, _ := strconv.Atoi(lines[len(lines)-1]); err == nil || reached < least || reached > 256 {
			t.Errorf("in steps of %d bytes it reached %d MiB: %v", size, reached, err)
		}
	}
}

func TestPluginDiesWithTheDaemon(t *testing.T) {
	t.Parallel()
	if root := os.Getenv("DAEMON_IN"); root != "" {
		box, err := New(Config{Program: built(ProgramName)})
		must(t, err)
		w := &world{TB: t, box: box, root: root}
		launch, err := box.Plugin(w.plugin(probeJob{Job: "wait"}))
		must(t, err)
		launch.Cmd.Stdout = os.Stdout
		t.Fatal(launch.Start(launch.Cmd.Start), launch.Cmd.Wait())
	}
	daemon := exec.Command("/proc/self/exe", "-test.run=^"+t.Name()+"$")
	daemon.Env = append(os.Environ(), "DAEMON_IN="+newWorld(t).root)
	stdout, err := daemon.StdoutPipe()
	must(t, errors.Join(err, daemon.Start()))
	pid, err := bufio.NewReader(stdout).ReadString('\n')
	alive := err == nil && !ended(pid)
	_, _ = daemon.Process.Kill(), daemon.Wait()
	if !alive {
		t.Fatalf("the plugin did not start: %q", pid)
	}
	eventually(t, "the plugin has died", func() bool { return ended(pid) })
}
