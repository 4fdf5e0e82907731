package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
)

// The watched machine is a directory, so that this one's sites are never probed.
func TestTheWatcherServesTheChatAndTheModel(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	defer site.Close()
	p := harness.New(t, harness.Options{})
	for name, content := range map[string]string{
		"etc/hostname": "web-1", "etc/passwd": "root:x:0:0::/root:/bin/sh\ntoor:x:0:0::/root:/bin/sh\n",
		"proc/stat": "cpu 1 0 1 1 0 0 0 0\ncpu0 1\nbtime 1\n", "proc/loadavg": "0.10 0.20 0.30", "proc/meminfo": "MemTotal: 4194304 kB\nMemAvailable: 3145728 kB\n",
		"proc/1/mountinfo": "", "proc/1/net/tcp": "",
		"etc/nginx/nginx.conf": fmt.Sprintf("http { server { server_name shop.test; listen %d; } }", site.Listener.Addr().(*net.TCPAddr).Port),
	} {
		p.Write("machine/"+name, content)
	}
	p.Configure(fmt.Sprintf("[host]\nroot = %q\n[report]\nat = \"off\"\nwelcome = false\n[plugins.diagram]\n[plugins.watcher]\ninterval = \"off\"\n", p.Home+"/machine"))
	p.Serve()

	p.Viewer.Send("/status")
	p.Viewer.Wait("web-1", "load 0.10 0.20 0.30", "Memory: 25% (1.0 GiB of 4.0 GiB)")
	p.Viewer.Send("/health")
	p.Viewer.Wait("✗ shop.test answers with error 502")

	p.Model.On("look around", llmtest.Together(
		llmtest.Call("system_stats", "{}"), llmtest.Call("network_info", `{"probe": "other.test"}`),
		llmtest.Call("security_audit", "{}"), llmtest.Call("diagram", `{"source": "graph TD\nA --> B"}`),
	), llmtest.Echo())
	p.Admin.Send("look around")
	p.Admin.Wait("Memory: 25%", "not among the domains that this machine serves", "1. The account toor has root's uid 0", "2 nodes")
	if file := p.Admin.WaitFile(); file.Name != "diagram.png" {
		t.Errorf("the picture is %s", file.Name)
	}

	// After Fix, even routine work asks.
	p.Model.On("The account toor", llmtest.Call("server_md", `{"operation": "append", "section": "Log", "content": "toor is locked"}`))
	p.Admin.Send("/audit")
	p.Admin.Press(p.Admin.WaitButton("Fix 1"), "Fix 1")
	harness.Contains(t, p.Admin.WaitButton("Approve").Text, "toor is locked")
}
