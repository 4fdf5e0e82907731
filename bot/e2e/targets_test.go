package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
	"github.com/pipe-chatops/pipe/bot/internal/runner/ssh/sshtest"
)

// fleet is a Pipe with a key, and the servers that admit it.
type fleet struct {
	*harness.Pipe
	t       *testing.T
	options sshtest.Options
}

func startFleet(t *testing.T) fleet {
	if runtime.GOOS != "linux" {
		t.Skip("the far side must be Linux")
	}
	t.Parallel()
	p := harness.Start(t, harness.Options{})
	key, _ := sshtest.NewKey(t, filepath.Join(p.Home, ".ssh", "id_ed25519"))
	return fleet{p, t, sshtest.Options{Admits: key.PublicKey()}}
}

// target registers an address as a person with an editor would.
func (f fleet) target(name, address string) {
	host, port, _ := net.SplitHostPort(address)
	dir := filepath.Join(f.DataDir, "targets")
	harness.Must(f.t, os.MkdirAll(dir, 0o700))
	harness.Must(f.t, os.WriteFile(filepath.Join(dir, name+".toml"), fmt.Appendf(nil, "kind = 'ssh'\nhost = %q\nport = %s\n", host, port), 0o600))
}

// server starts a target whose home holds app.conf.
func (f fleet) server(name, conf string) *sshtest.Server {
	server := sshtest.New(f.t, f.options)
	harness.Must(f.t, os.WriteFile(filepath.Join(server.Home, "app.conf"), []byte(conf+"\n"), 0o644))
	f.target(name, server.Address())
	return server
}

func (f fleet) wantConf(server *sshtest.Server, want string) {
	f.t.Helper()
	if got, err := os.ReadFile(filepath.Join(server.Home, "app.conf")); strings.TrimSpace(string(got)) != want {
		f.t.Errorf("app.conf holds %q (%v), want %q", got, err, want)
	}
}

func TestAddingATargetAsksEvenUnderYolo(t *testing.T) {
	f := startFleet(t)
	server := sshtest.New(t, f.options)
	f.Admin.Send("/yolo on")
	f.Admin.Wait("YOLO is on")
	f.Model.On("manage", llmtest.Call("target_manage", fmt.Sprintf(
		`{"operation":"add","name":"web-1","kind":"ssh","host":%q,"port":%d,"user":"deploy","description":"the shop"}`, server.Host, server.Port)), llmtest.Echo())
	f.Admin.Send("manage my other server")
	card := f.Admin.Wait("Approval needed", "log in as deploy@"+server.Address())
	if server.Logins.Load() != 0 {
		t.Error("the server was contacted before the approval")
	}
	f.Admin.Press(card, "Approve")
	f.Admin.Wait("The tools said", "[on web-1]", "Linux")
	f.Viewer.Send("/targets")
	f.Viewer.Wait("web-1: ssh, deploy@" + server.Address() + " - the shop")
	f.Viewer.Send("/target remove web-1")
	f.Viewer.Wait("Refused")
	f.Model.On("which", llmtest.Say("That one."))
	f.Admin.Send("which servers?")
	f.Admin.Wait("That one.")
	harness.Contains(t, f.Model.Last().System, "web-1: ssh")

	f.Admin.Send("/target add here local description=this very box")
	f.Admin.Press(f.Admin.Wait("Approval needed", "this very box"), "Approve")
	f.Admin.Wait("On here", "Linux")
	f.Admin.Send("/run @nowhere uptime")
	f.Admin.Wait(`no target named "nowhere"`)
}

func TestRemoteEditsAskAndAreUndoneThroughLinksAndPatterns(t *testing.T) {
	f := startFleet(t)
	server := f.server("web-1", "workers 4")
	harness.Must(t, os.Symlink("app.conf", filepath.Join(server.Home, "enabled")))
	f.Model.On("raise", llmtest.Call("read_file", `{"target":"web-1","path":"enabled"}`),
		llmtest.Call("write_file", `{"target":"web-1","path":"enabled","content":"workers 8\n"}`), llmtest.Say("Raised."))
	f.Admin.Send("raise the workers")
	f.Admin.Press(f.Admin.Wait("Approval needed", "On web-1", "-workers 4", "+workers 8"), "Approve")
	receipt := f.Admin.Wait("Done on web-1")
	f.Admin.Wait("Raised.")
	f.wantConf(server, "workers 8")
	f.Admin.Press(receipt, "Undo")
	f.Admin.Press(f.Admin.Wait("Approval needed", "On web-1", "+workers 4"), "Approve")
	f.Admin.Wait("Done on web-1", "undo")
	f.wantConf(server, "workers 4")

	f.Admin.Send("/run @web-1 rm ./*.conf")
	f.Admin.Press(f.Admin.Wait("Approval needed", "rm ./*.conf"), "Approve")
	receipt = f.Admin.Wait("Done on web-1", "rm ")
	f.wantConf(server, "")
	f.Admin.Press(receipt, "Undo")
	f.Admin.Press(f.Admin.Wait("Approval needed", "undo"), "Approve")
	f.Admin.Wait("Done on web-1", "undo")
	f.wantConf(server, "workers 4")
}

func TestOldCardsAndUndosStayOffAReplacement(t *testing.T) {
	f := startFleet(t)
	old := f.server("web-1", "old")
	f.Admin.Send("/run @web-1 echo edited > app.conf")
	f.Admin.Press(f.Admin.WaitButton("Approve"), "Approve")
	receipt := f.Admin.Wait("Done on web-1")
	f.Admin.Send("/run @web-1 cat .env")
	card := f.Admin.Wait("Approval needed", "cat .env")

	replacement := f.server("web-1", "new")
	harness.Must(t, os.WriteFile(filepath.Join(replacement.Home, ".env"), []byte("of the new one\n"), 0o600))
	f.Admin.Press(card, "Approve")
	f.Admin.Wait("no longer the machine")
	f.Admin.Press(receipt, "Undo")
	f.Admin.Wait("no longer the machine")
	f.Admin.Send("/target remove web-1")
	f.Admin.Press(f.Admin.Wait("Approval needed", "remove the target"), "Approve")
	f.Admin.Wait("Done", "remove the target")
	f.Admin.Press(receipt, "Undo")
	f.Admin.Wait("has been removed")
	f.wantConf(old, "edited")
	f.wantConf(replacement, "new")
	harness.Lacks(t, fmt.Sprint(f.Admin.Messages()), "of the new one")

	f.target("web-1", old.Address())
	f.Admin.Press(receipt, "Undo")
	f.Admin.Press(f.Admin.Wait("Approval needed", "+old"), "Approve")
	f.Admin.Wait("Done on web-1", "undo")
	f.wantConf(old, "old")
}

func TestAChangedHostKeyIsRefusedUntilAnAdminTrustsIt(t *testing.T) {
	f := startFleet(t)
	server := f.server("web-1", "first")
	f.Admin.Send("/run @web-1 cat app.conf")
	f.Admin.Wait("On web-1", "first")
	server.Rebuild()
	f.Admin.Send("/run @web-1 cat app.conf")
	trust := regexp.MustCompile(`/target trust SHA256:\S+`).FindString(f.Admin.Wait("web-1 is refused", "has changed").Text)
	f.Viewer.Send(trust)
	f.Viewer.Wait("Refused")
	f.Admin.Send(trust)
	f.Admin.Press(f.Admin.Wait("Approval needed", strings.TrimPrefix(trust, "/target trust ")), "Approve")
	f.Admin.Wait("Done", "trust")
	f.Admin.Send("/run @web-1 cat app.conf")
	f.Admin.Wait("On web-1", "first")
}

func TestRunAllGroupsAnswersAndWaitsForNobody(t *testing.T) {
	f := startFleet(t)
	first := f.server("web-1", "same")
	f.server("web-2", "odd")
	f.server("web-3", "same")
	f.Admin.Send("/yolo on")
	f.Admin.Wait("YOLO is on")
	f.Admin.Send("/run @all echo changed > app.conf")
	f.Admin.Wait("only plain reads")
	f.wantConf(first, "same")
	f.Model.On("compare", llmtest.Call("remote_exec", `{"target":"all","command":"cat app.conf"}`), llmtest.Echo())
	f.Admin.Send("compare them")
	f.Admin.Wait("[on web-1, web-3]\nsame", "[on web-2]\nodd")

	silent, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	defer silent.Close()
	f.target("dead", silent.Addr().String())
	f.Viewer.Send("/run @all cat app.conf")
	harness.Lacks(t, f.Viewer.Wait("Still waiting for dead", "same").Text, "cannot be reached")
	silent.Close()
	f.Viewer.Wait("On dead", "cannot be reached")
}

func TestAWorkerChangesNothingWhateverItsModelAsks(t *testing.T) {
	f := startFleet(t)
	own, other := f.server("web-1", "mine"), f.server("web-2", "theirs")
	run := func(command string) llmtest.Step { return llmtest.Call("run", fmt.Sprintf(`{"command":%q}`, command)) }
	f.Model.On("Rummage", llmtest.Together(
		run("cat app.conf"), run("echo x > app.conf"), run("rm app.conf"), run("sed -i s/mine/x/ app.conf"), run("sh -c 'touch made'"),
		run("echo $(touch made)"), run("find . -name app.conf -delete"),
		llmtest.Call("run", `{"command":"cat app.conf","target":"web-2"}`), llmtest.Call("remote_exec", `{"target":"web-2","command":"rm app.conf"}`),
		llmtest.WriteFile("made", "x"), llmtest.Exec("touch made"), llmtest.Call("target_manage", `{"operation":"remove","name":"web-2"}`),
		llmtest.Call("delegate", `{"workers":[{"target":"web-2","task":"x"}]}`),
	), llmtest.Echo())
	f.Model.On("send a worker", llmtest.Call("delegate", `{"workers":[{"target":"web-1","task":"Rummage."},{"target":"web-9","task":"Rummage."}]}`),
		llmtest.Do(func(r llmtest.Request) llmtest.Step {
			harness.Contains(t, r.Result(), "[on web-1]\nmine", "use remote_exec on web-1:\n- echo x > app.conf\n- rm app.conf", `FAILED: there is no target named "web-9"`)
			harness.Lacks(t, r.Result(), "theirs")
			return llmtest.Call("remote_exec", `{"target":"web-1","command":"touch made"}`)
		}))
	f.Admin.Send("/yolo on")
	f.Admin.Wait("YOLO is on")
	f.Admin.Send("send a worker")
	// The report is text from outside, so what follows asks even under YOLO.
	harness.Contains(t, f.Admin.WaitButton("Approve").Text, "On web-1", "touch made", "text from outside")
	f.wantConf(own, "mine")
	f.wantConf(other, "theirs")
	if files, _ := os.ReadDir(own.Home); len(files) != 1 || f.Exists("made") || other.Logins.Load() != 0 {
		t.Errorf("web-1 holds %v, and web-2 saw %d logins", files, other.Logins.Load())
	}
	harness.Contains(t, f.Audit(), "worker:web-1@", "[PROPOSED] @web-1 rm app.conf")
	harness.Lacks(t, f.Audit(), "[CONFIRMED]")
}
