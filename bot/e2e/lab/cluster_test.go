//go:build lab

package lab

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
)

// apiServer is enough of Kubernetes for kubectl to list, delete and enter pods.
type apiServer struct {
	*httptest.Server
	home string

	mu       sync.Mutex
	requests []string
}

func newAPIServer(t *testing.T, pod string) *apiServer {
	s := &apiServer{home: t.TempDir()}
	podJSON := func(name string) string {
		return fmt.Sprintf(`{"kind":"Pod","apiVersion":"v1","metadata":{"name":%q,"namespace":"shop","uid":"u1"},"spec":{"containers":[{"name":"app"}]},"status":{"phase":"Running"}}`, name)
	}
	const pods = "/api/v1/namespaces/shop/pods"
	answers := map[string]string{
		"/version": `{"major":"1","minor":"32","gitVersion":"v1.32.0"}`,
		"/api":     `{"kind":"APIVersions","versions":["v1"]}`,
		"/apis":    `{"kind":"APIGroupList","apiVersion":"v1","groups":[]}`,
		"/api/v1": `{"kind":"APIResourceList","groupVersion":"v1","resources":[` +
			`{"name":"pods","singularName":"pod","namespaced":true,"kind":"Pod","verbs":["get","list","delete"]}]}`,
		pods:             `{"kind":"PodList","apiVersion":"v1","items":[` + podJSON(pod) + "," + podJSON("other") + `]}`,
		pods + "/" + pod: podJSON(pod),
	}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r.Method+" "+r.URL.Path)
		s.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		if answer, known := answers[r.URL.Path]; known {
			fmt.Fprint(w, answer)
		} else if r.URL.Path == pods+"/"+pod+"/exec" {
			s.exec(w, r)
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *apiServer) saw(part string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.requests, func(request string) bool { return strings.Contains(request, part) })
}

// exec speaks v5.channel.k8s.io, in which a message's first byte names its stream.
func (s *apiServer) exec(w http.ResponseWriter, r *http.Request) {
	conn, err := (&websocket.Upgrader{Subprotocols: []string{"v5.channel.k8s.io"}}).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer conn.Close()
	argv, writing := r.URL.Query()["command"], new(sync.Mutex)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env, cmd.SysProcAttr = []string{"HOME=" + s.home, "PATH=/usr/bin:/bin"}, &syscall.SysProcAttr{Setsid: true}
	cmd.Stdout, cmd.Stderr = podStream{conn, writing, 1}, podStream{conn, writing, 2}
	stdin, _ := cmd.StdinPipe()
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		defer stdin.Close()
		for _, message, err := conn.ReadMessage(); err == nil; _, message, err = conn.ReadMessage() {
			if message[0] == 0 {
				_, _ = stdin.Write(message[1:])
			} else {
				stdin.Close()
			}
		}
	}()
	status := `{"status":"Success"}`
	if cmd.Run() != nil {
		status = fmt.Sprintf(`{"status":"Failure","reason":"NonZeroExitCode","details":{"causes":[{"reason":"ExitCode","message":"%d"}]}}`, cmd.ProcessState.ExitCode())
	}
	fmt.Fprint(podStream{conn, writing, 3}, status)
	_ = conn.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseNormalClosure, ""))
	<-closed
}

type podStream struct {
	conn    *websocket.Conn
	writing *sync.Mutex
	id      byte
}

func (s podStream) Write(p []byte) (int, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	return len(p), s.conn.WriteMessage(websocket.BinaryMessage, append([]byte{s.id}, p...))
}

func writeKubeconfig(p *harness.Pipe, usual, prod *apiServer) {
	p.Write(".kube/config", fmt.Sprintf(`{"apiVersion":"v1","kind":"Config","current-context":"usual",
"clusters":[{"name":"usual","cluster":{"server":%q}},{"name":"prod","cluster":{"server":%q}}],
"contexts":[{"name":"usual","context":{"cluster":"usual"}},{"name":"prod","context":{"cluster":"prod"}}]}`, usual.URL, prod.URL))
}

func TestRealKubectlStaysInThePinnedContext(t *testing.T) {
	t.Parallel()
	usual, prod := newAPIServer(t, "elsewhere"), newAPIServer(t, "shop-0")
	p := harness.Start(t, harness.Options{NoModel: true})
	writeKubeconfig(p, usual, prod)
	harness.Contains(t, addTarget(p, "prod", "kubernetes prod namespace=shop"), "v1.32.0")

	p.Viewer.Send("/run @prod kubectl get pods -o name | grep shop")
	harness.Lacks(t, p.Viewer.Wait("On prod", "pod/shop-0").Text, "pod/other")
	for _, command := range []string{
		"kubectl get pods --context usual", "kubectl get pods -s " + usual.URL, "kubectl get pods --cluster=usual", "kubectl config use-context usual",
		"kubectl get pods; kubectl get pods", "kubectl get pods -o name | xargs kubectl get", "kubectl get $(kubectl get pods -o name)", "hostname",
	} {
		p.Admin.Send("/run @prod " + command)
		p.Admin.Wait("Not run on prod")
	}
	p.Admin.Send("/run @prod kubectl delete namespace kube-system")
	p.Admin.Wait("Forbidden")

	const remove = "/run @prod kubectl delete pod shop-0 --wait=false"
	p.Admin.Send(remove)
	card := p.Admin.Wait("Approval needed", "On prod", "kubectl --context=prod --namespace=shop delete pod shop-0")
	if prod.saw("DELETE") {
		t.Error("the pod was deleted before the approval")
	}
	p.Admin.Press(card, "Approve")
	p.Admin.Wait("Done on prod")

	p.Admin.Send(remove)
	card = p.Admin.WaitButton("Approve")
	writeKubeconfig(p, usual, newAPIServer(t, "shop-0"))
	p.Admin.Press(card, "Approve")
	p.Admin.Wait("no longer the machine")
	if !prod.saw("DELETE /api/v1/namespaces/shop/pods/shop-0") || usual.saw("") {
		t.Errorf("prod saw %q, and the default context %q", prod.requests, usual.requests)
	}
}

func TestRealKubectlEntersAPod(t *testing.T) {
	t.Parallel()
	var version struct{ ClientVersion struct{ Minor string } }
	ask := exec.Command("kubectl", "version", "--client", "--output=json")
	ask.Env = []string{"HOME=" + t.TempDir(), "KUBERNETES_MASTER=" + newAPIServer(t, "none").URL}
	answer, err := ask.Output()
	harness.Must(t, err)
	harness.Must(t, json.Unmarshal(answer, &version))
	if version.ClientVersion.Minor < "30" {
		t.Skip("before 1.30 kubectl speaks only SPDY, which the test's API server does not")
	}
	usual, prod := newAPIServer(t, "elsewhere"), newAPIServer(t, "shop-0")
	p := harness.Start(t, harness.Options{NoModel: true})
	writeKubeconfig(p, usual, prod)
	harness.Contains(t, addTarget(p, "pod", "kubernetes prod namespace=shop pod=shop-0"), "Linux")
	p.Admin.Send("/run @pod pwd; false")
	harness.Lacks(t, p.Admin.Wait("On pod", prod.home, "Exit code 1").Text, "terminated")
	if usual.saw("") {
		t.Errorf("the default context saw %q", usual.requests)
	}
}
