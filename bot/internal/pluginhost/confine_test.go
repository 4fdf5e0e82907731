package pluginhost

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// openDir returns a directory that file modes let anyone use, so that only the sandbox protects it.
func openDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "open-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	must(t, os.Chmod(dir, 0o777))
	return dir
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAPluginCannotEscape(t *testing.T) {
	t.Parallel()
	dir := openDir(t)
	f, tool := stranger(t, func(c *Config) { c.StateRoot = filepath.Join(dir, "plugins") })
	if status := f.config.Sandbox.Status(); !status.Full {
		t.Skip(status.Summary)
	}
	canary, socket := filepath.Join(dir, "canary"), filepath.Join(dir, "socket")
	must(t, os.WriteFile(canary, []byte("secret"), 0o666))
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer tcp.Close()
	udp, err := net.ListenPacket("udp", "127.0.0.1:0")
	must(t, err)
	defer udp.Close()
	unix, err := net.Listen("unix", socket)
	must(t, err)
	defer unix.Close()
	must(t, os.Chmod(socket, 0o777))
	must(t, os.Chmod(canary, 0o666))

	// The same requests work where they are allowed.
	own := filepath.Join(dir, "plugins", "probe", "state", "own")
	mustUse(t, tool, "write", own)
	mustUse(t, tool, "read", own)

	for _, attempt := range [][2]string{
		{"read", canary}, {"write", canary}, {"write", filepath.Join(dir, "new")}, {"write", "../beside"},
		{"tcp", tcp.Addr().String()}, {"udp", udp.LocalAddr().String()}, {"unix", socket},
		{"start", probeBinary()}, {"signal", ""},
	} {
		_, err := use(t, tool, newSession(), attempt[0], attempt[1])
		if err == nil || !strings.Contains(err.Error(), "permission denied") && !strings.Contains(err.Error(), "not permitted") {
			t.Errorf("%v: got %v, want a refusal by the kernel", attempt, err)
		}
	}

	first, second := newSession(), newSession()
	_, err = use(t, tool, first, "keep call", "")
	must(t, err)
	_, err = use(t, tool, second, "reuse call", "id")
	wantError(t, err, "this call has ended")
	if len(first.plans)+len(second.plans) > 0 {
		t.Error("a finished call reached the gate")
	}

	for line := range strings.Lines(mustUse(t, tool, "env", "")) {
		if name, _, _ := strings.Cut(line, "="); !strings.Contains(name, "PLUGIN") && name != "TMPDIR" || name == binEnv {
			t.Errorf("the plugin's environment holds %s", name)
		}
	}
	if uid := mustUse(t, tool, "uid", ""); uid == "0" {
		t.Error("the plugin runs as root")
	}
}

func TestAPluginCannotEscapeFromAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("the other test has already run as an ordinary user")
	}
	self, err := os.Executable()
	must(t, err)
	dir := openDir(t)
	binary := filepath.Join(dir, "test")
	copyFile(t, self, binary, "")
	cmd := exec.Command(binary, "-test.v", "-test.run=^TestAPluginCannotEscape$")
	cmd.Dir, cmd.Env = dir, []string{binEnv + "=" + os.Getenv(binEnv), "TMPDIR=" + dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	output, err := cmd.CombinedOutput()
	if strings.Contains(string(output), "--- SKIP") {
		t.Skipf("%s", output)
	}
	if err != nil || !strings.Contains(string(output), "--- PASS: TestAPluginCannotEscape") {
		t.Errorf("%v\n%s", err, output)
	}
}

// copyFile replaces to by a rename. No process forks while it is open for
// writing, since a child that held it would make it "text file busy".
func copyFile(t *testing.T, from, to, suffix string) {
	content, err := os.ReadFile(from)
	must(t, err)
	syscall.ForkLock.RLock()
	err = os.WriteFile(to+".new", append(content, suffix...), 0o755)
	syscall.ForkLock.RUnlock()
	must(t, err)
	must(t, os.Rename(to+".new", to))
}

func isAlive(pid string) bool {
	number, _ := strconv.Atoi(pid)
	return number > 0 && syscall.Kill(number, 0) == nil
}

func TestPluginsHaveTheirOwnUsersAndState(t *testing.T) {
	t.Parallel()
	f, probe := stranger(t)
	f.place("watcher")
	watcher := f.tool("watcher")
	if os.Geteuid() == 0 && mustUse(t, probe, "uid", "") == mustUse(t, watcher, "uid", "") {
		t.Error("two plugins share a uid")
	}
	mustUse(t, probe, "remember", "mine")
	_, err := use(t, watcher, newSession(), "recall", "")
	wantError(t, err, "no such file")
}

func TestAChangedBinaryDoesNotRunUntilItIsAddedAgain(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	path := filepath.Join(f.dir, "probe")
	copyFile(t, probeBinary(), path, "")
	f.add(path)
	tool := f.tool("probe")
	mustUse(t, tool, "remember", "kept")

	copyFile(t, probeBinary(), path, "changed")
	_, err := use(t, tool, newSession(), "pid", "")
	wantError(t, err, "pipe plugin add "+path)
	if infos, _ := f.List(t.Context()); len(infos[0].Problems) != 1 {
		t.Errorf("problems: %q", infos[0].Problems)
	}

	f.add(path)
	if note := mustUse(t, tool, "recall", ""); note != "kept" {
		t.Errorf("the state after adding again is %q", note)
	}
}

func TestTheCoreDoesNotDialWhereAPluginSays(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	_, err := f.Examine(t.Context(), f.place("liar"))
	wantError(t, err, "an address outside its own directory")
}
