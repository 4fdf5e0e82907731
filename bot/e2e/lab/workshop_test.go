//go:build lab

package lab

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/e2e/lab/labtest"
	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
	"github.com/pipe-chatops/pipe/bot/internal/runner/git/gittest"
)

// workshop is a Pipe on the real engine, with one project whose name no other test has.
type workshop struct {
	*harness.Pipe
	t           *testing.T
	git         *gittest.Server
	name, image string
	port        int
}

func startWorkshop(t *testing.T, limits string) *workshop {
	w := &workshop{t: t, git: gittest.New(t), name: "lab" + strings.ToLower(rand.Text()[:8]), image: labtest.TinyImage(t)}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	w.port = listener.Addr().(*net.TCPAddr).Port
	harness.Must(t, listener.Close())
	config := "[workshop]\n" + limits + "\n[workshop.images]\n"
	for _, kind := range []string{"node", "python", "go", "php", "static", "shell"} {
		config += fmt.Sprintf("%s = %q\n", kind, w.image)
	}
	config += fmt.Sprintf("[plugins.workshop]\nfirst_port = %d\nlast_port = %[1]d", w.port)
	t.Cleanup(func() {
		for _, id := range w.containers() {
			labtest.Docker(t, "rm", "--force", id)
		}
		for _, kind := range []string{"network", "volume", "image"} {
			for _, name := range w.named(kind) {
				labtest.Docker(t, kind, "rm", name)
			}
		}
	})
	w.Pipe = harness.Start(t, harness.Options{Config: config, Env: []string{
		"DOCKER_HOST=" + cmp.Or(os.Getenv("DOCKER_HOST"), "unix:///var/run/docker.sock"), "GIT_SSL_CAINFO=" + w.git.CAFile, "NO_PROXY=127.0.0.1",
	}})
	return w
}

func (w *workshop) containers() []string {
	return strings.Fields(labtest.Docker(w.t, "ps", "--all", "--quiet", "--filter=name=workshop-"+w.name))
}

// named lists the project's networks, volumes or images.
func (w *workshop) named(kind string) []string {
	if kind == "image" {
		return strings.Fields(labtest.Docker(w.t, "images", "--format={{.Repository}}", "workshop-"+w.name+"*"))
	}
	return strings.Fields(labtest.Docker(w.t, kind, "ls", "--format={{.Name}}", "--filter=name=workshop-"+w.name))
}

// tasks lists this installation's one-off containers.
func (w *workshop) tasks() []string {
	id, _ := os.ReadFile(filepath.Join(w.DataDir, "containers.id"))
	return strings.Fields(labtest.Docker(w.t, "ps", "--all", "--quiet", "--filter=label=pipe.installation="+cmp.Or(string(id), "none")))
}

func (w *workshop) write(file, content string) { w.Write("pipe-workspace/"+w.name+"/"+file, content) }

// do types an operation on the project.
func (w *workshop) do(operation string, rest ...string) {
	w.Admin.Send(strings.Join(append([]string{"/project", operation, w.name}, rest...), " "))
}

func (w *workshop) approve(texts ...string) chattest.Message {
	w.t.Helper()
	card := w.Admin.WaitButton("Approve")
	harness.Contains(w.t, card.Text, texts...)
	w.Admin.Press(card, "Approve")
	return card
}

func (w *workshop) undo() {
	w.t.Helper()
	w.Admin.Send("/undo")
	w.approve()
	chattest.Eventually(w.t, "the deployment to go", func() bool { return len(w.containers())+len(w.named("image"))+len(w.named("network")) == 0 })
}

// page fetches the deployment's front page, after checking that only loopback leads to it.
func (w *workshop) page() string {
	w.t.Helper()
	published := labtest.Docker(w.t, "port", w.containers()[0])
	match := regexp.MustCompile(`^\d+/tcp -> (127\.0\.0\.1:\d+)$`).FindStringSubmatch(published)
	if match == nil {
		w.t.Fatalf("the deployment publishes %q", published)
	}
	response, err := http.Get("http://" + match[1])
	harness.Must(w.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	harness.Must(w.t, err)
	return string(body)
}

func TestAProjectIsClonedRunFetchedAndUndone(t *testing.T) {
	t.Parallel()
	w := startWorkshop(t, "")
	url := w.git.Commit(w.name, map[string]string{
		"README.md": "A page.", "index.html": "built from git",
		"Dockerfile": "FROM " + w.image + "\nCOPY index.html /www/\nEXPOSE 81\nCMD [\"httpd\", \"-f\", \"-p\", \"81\", \"-h\", \"/www\"]\n",
	})
	w.Model.On("try it", llmtest.Call("load_tools", `{"group":"workshop"}`), llmtest.Call("project", fmt.Sprintf(`{"operation":"clone","url":%q}`, url)),
		llmtest.Call("project", fmt.Sprintf(`{"operation":"run","name":%q}`, w.name)), llmtest.Echo())
	w.Admin.Send("Clone this and try it")
	w.approve("clone(")
	w.approve("docker build", fmt.Sprintf("127.0.0.1:%d:81", w.port), "text from outside")
	w.Admin.Wait("The tools said", "answers with HTTP 200")
	harness.Contains(t, w.page(), "built from git")
	w.undo()
	harness.Contains(t, w.Read("pipe-workspace/"+w.name+"/README.md"), "A page.")
}

func TestADeploymentIsStoppedStartedReplacedAndRemoved(t *testing.T) {
	t.Parallel()
	w := startWorkshop(t, "")
	w.write("public/index.html", "a static page")
	w.do("run")
	w.approve("--cap-drop=ALL", ":/work:ro")
	w.Admin.Wait("answers with HTTP 200")
	w.Viewer.Send("/project logs " + w.name)
	w.Viewer.Wait("response:200")
	w.do("stop")
	w.approve("docker stop")
	w.Admin.Wait(w.name + ": stopped")
	w.do("start")
	w.Admin.Wait(w.name + ": running at")
	harness.Contains(t, w.page(), "a static page")

	w.Model.On("break it", llmtest.Call("load_tools", `{"group":"workshop"}`),
		llmtest.Call("project", fmt.Sprintf(`{"operation":"run","name":%q,"command":"echo no $((6*7)) here; exit 3"}`, w.name)), llmtest.Echo())
	w.Admin.Send("break it")
	w.approve("replaces the present deployment")
	w.Admin.Wait("The tools said", "no 42 here")
	if left := w.containers(); len(left) > 0 {
		t.Errorf("the crashing deployment was kept: %v", left)
	}
	w.do("remove")
	w.approve("rm -rf")
	w.Admin.Wait("Removed " + w.name)
}

func TestComposeIsHeldToLoopbackAndItsDangersAreSpelledOut(t *testing.T) {
	t.Parallel()
	w := startWorkshop(t, "")
	// The build cannot succeed, so even a plan that wrongly ran would start nothing.
	w.write("compose.yaml", "services:\n  web:\n    build: ./missing\n    privileged: true\n    ports: ['0.0.0.0::80']\n    volumes: ['/var/run/docker.sock:/s', './data/x:/x']\n")
	harness.Must(t, os.Symlink(w.Home, w.Home+"/pipe-workspace/"+w.name+"/data"))
	w.do("run")
	w.Admin.Press(w.Admin.Wait("Approval needed", `"web" is privileged`, "the Docker socket", "to the world", "data, a symbolic link", "text from outside"), "Deny")
	w.Admin.Wait("Denied")

	const harmless = "version: '3.8'\nservices:\n  web:\n    build: .\n    ports: ['80']\n    volumes: ['kept:/kept']\n    stop_signal: SIGKILL\nvolumes:\n  kept:\n"
	w.write("compose.yaml", harmless)
	w.write("Dockerfile", "FROM "+w.image+"\nRUN mkdir /www; echo composed > /www/index.html\nCMD [\"httpd\", \"-f\", \"-h\", \"/www\"]\n")
	w.do("run")
	card := w.Admin.WaitButton("Approve")
	w.write("compose.yaml", harmless+"# edited after the card\n")
	w.Admin.Press(card, "Approve")
	w.Admin.Wait("compose.yaml has changed since")

	w.do("run")
	harness.Lacks(t, w.approve("up --detach").Text, "⚠")
	w.Admin.Wait("answers with HTTP 200")
	harness.Contains(t, w.page(), "composed")
	w.undo()
	w.do("remove")
	w.approve("docker volume rm")
	w.Admin.Wait("Removed " + w.name)
	if volumes := w.named("volume"); len(volumes) > 0 || w.Exists("pipe-workspace/"+w.name) {
		t.Errorf("the project's files or volumes %v are still there", volumes)
	}
}

func TestExecSeesOnlyItsProjectAndStopsAtItsLimits(t *testing.T) {
	t.Parallel()
	w := startWorkshop(t, "memory_mb = 32\nprocesses = 16")
	outside := w.Write("outside.txt", "the host's words")
	w.write("input.txt", "the project's words")
	harness.Must(t, os.Symlink(outside, w.Home+"/pipe-workspace/"+w.name+"/link"))

	w.do("exec", "cat input.txt link "+outside+" > out 2>&1; find / -xdev -type s >> out; ls /var/run/docker.sock /run/docker.sock >> out 2>&1;",
		"grep -e CapEff -e CapBnd -e NoNewPrivs /proc/self/status >> out")
	w.Admin.Wait("Done on", "[auto]")
	seen := w.Read("pipe-workspace/" + w.name + "/out")
	harness.Contains(t, seen, "the project's words", "CapEff:\t0000000000000000", "CapBnd:\t0000000000000000", "NoNewPrivs:\t1",
		"/var/run/docker.sock: No such file", " /run/docker.sock: No such file")
	harness.Lacks(t, seen, "the host's words")

	// Each of these is bounded by itself, should a limit be missing.
	w.do("exec", "head -c 200000000 /dev/zero | tail -n 1 | wc -c; exit 1")
	w.Admin.Wait("memory limit of 32 MB")
	w.do("exec", "for i in $(seq 40); do sleep 20 & done")
	w.Admin.Wait("can't fork")
	w.Model.On("flood", llmtest.Call("load_tools", `{"group":"workshop"}`),
		llmtest.Call("project", fmt.Sprintf(`{"operation":"exec","name":%q,"command":"seq 500000"}`, w.name)), llmtest.Say("Flooded."))
	w.Admin.Send("flood")
	w.Admin.Wait("Flooded.")
	if result := w.Model.Last().Result(); len(result) > 13_000 || !strings.Contains(result, "499999\n500000") {
		t.Errorf("the model got %d bytes, ending in %q", len(result), result[max(0, len(result)-200):])
	}
	if left := w.tasks(); len(left) > 0 {
		t.Errorf("containers were left: %v", left)
	}
}

func TestExecEndsAtItsTimeLimit(t *testing.T) {
	t.Parallel()
	w := startWorkshop(t, `exec_timeout = "1s"`)
	w.write("notes.txt", "")
	w.do("exec", "sleep 100")
	w.Admin.Wait("time limit of 1s")
	if left := w.tasks(); len(left) > 0 {
		t.Errorf("containers were left: %v", left)
	}

	registry := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(registry.Close)
	w.Model.On("another image", llmtest.Call("load_tools", `{"group":"workshop"}`),
		llmtest.Call("project", fmt.Sprintf(`{"operation":"exec","name":%q,"command":"true","image":"%s/absent"}`, w.name, registry.Listener.Addr())), llmtest.Echo())
	w.Admin.Send("another image")
	w.approve("not one of workshop.images")
	w.Admin.Wait("The tools said", "could not be pulled")
}

func TestExecsContainerGoesAfterAStopAndAfterACrash(t *testing.T) {
	t.Parallel()
	w := startWorkshop(t, "")
	w.write("notes.txt", "")
	for i, end := range []func(){func() { w.Admin.Send("/stop") }, func() { w.Kill(); w.Serve() }} {
		w.do("exec", fmt.Sprintf("touch %d; sleep 200", i))
		chattest.Eventually(t, "the command to start", func() bool { return w.Exists(fmt.Sprintf("pipe-workspace/%s/%d", w.name, i)) })
		if running := w.tasks(); len(running) != 1 {
			t.Fatalf("the containers are %v", running)
		}
		end()
		chattest.Eventually(t, "the container to go", func() bool { return len(w.tasks()) == 0 })
	}
}
