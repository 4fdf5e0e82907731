package diagram

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/sdktest"
	"github.com/pipe-chatops/pipe/sdk/server"
)

func answer[Answer any](t *testing.T, host *sdktest.Host, query server.Query[Answer], value Answer) {
	encoded, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	host.Queries[string(query)] = string(encoded)
}

func shop(t *testing.T) *sdktest.Host {
	host := sdktest.New(t, Plugin())
	site := func(domain, source string, routes ...server.Route) server.Site {
		return server.Site{Domain: domain, Proxy: "nginx", Source: source, Port: 443, TLS: true, Routes: routes}
	}
	shopRoutes := []server.Route{{Path: "/", Upstream: "127.0.0.1:8000"}, {Path: "/static/", Directory: "/var/www/shop/static"}, {Path: "/api", Upstream: "localhost:3000"}}
	answer(t, host, server.QueryHost, server.Host{Name: "web-1"})
	answer(t, host, server.QuerySites, server.Sites{Sites: []server.Site{
		site("shop.example", "shop", shopRoutes...), site("www.shop.example", "shop", shopRoutes...),
		site("api.shop.example", "api", server.Route{Path: "/", Upstream: "172.18.0.2:3000"}),
		site("grafana.internal.shop.example", "grafana", server.Route{Path: "/", Upstream: "127.0.0.1:3001"}),
	}})
	answer(t, host, server.QueryContainers, []server.Container{
		{Name: "shop-api-1", Image: "registry.example/shop/api:2.4", State: "running", Project: "shop", Addresses: []string{"172.18.0.2"}},
		{Name: "shop-db-1", Image: "postgres:16", State: "running", Project: "shop"},
		{Name: "shop-redis-1", Image: "redis:7-alpine", State: "running", Project: "shop"},
		{Name: "shop-worker-1", Image: "shop/api:2.4", State: "restarting", ExitCode: 1, Project: "shop"},
	})
	answer(t, host, server.QueryUnits, []server.Unit{
		{Name: "backup.service", State: "failed"}, {Name: "cron.service", Detail: "running", Enabled: true}, {Name: "nginx.service", Detail: "running", Enabled: true},
	})
	answer(t, host, server.QueryPorts, []server.Port{
		{Protocol: "tcp", Number: 22, Public: true, Process: "sshd", Unit: "ssh.service"},
		{Protocol: "tcp", Number: 80, Public: true, Process: "nginx", Unit: "nginx.service"},
		{Protocol: "tcp", Number: 443, Public: true, Process: "nginx", Unit: "nginx.service"},
		{Protocol: "tcp", Number: 3000, Container: "shop-api-1"},
		{Protocol: "tcp", Number: 5432, Public: true, Container: "shop-db-1"},
		{Protocol: "tcp", Number: 8000, Process: "python3", Unit: "shop.service"},
	})
	return host
}

// checkPictures leaves them for a look with: go test -artifacts -outputdir DIR
func checkPictures(t *testing.T, files []sdk.File, maxWidth int) {
	t.Helper()
	for _, file := range files {
		size, err := png.DecodeConfig(bytes.NewReader(file.Data))
		if err != nil || size.Width > maxWidth || size.Height > 1900 {
			t.Errorf("%s is %d by %d, which does not suit a phone (error: %v)", file.Name, size.Width, size.Height, err)
		}
		if err := os.WriteFile(filepath.Join(t.ArtifactDir(), file.Name), file.Data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestMapJoinsDomainsToWhatServesThem(t *testing.T) {
	run := shop(t).Command("map", "")
	if run.Err != nil || len(run.Files) != 1 {
		t.Fatalf("got %d pictures and the error %v", len(run.Files), run.Err)
	}
	checkPictures(t, run.Files, 1080)
	const want = `Sites · nginx on 80, 443
  api.shop.example (https)
    -> shop-api-1 (api:2.4, local 3000)
  grafana.internal.shop.example (https)
    -> port 3001 (nothing listens)
  shop.example (www.shop.example, https)
    -> shop (local 8000)
    /static/ -> files (/var/www/shop/static)
    /api -> shop-api-1 (api:2.4, local 3000)
Containers · shop
  shop-db-1 (postgres:16, public 5432)
  shop-redis-1 (redis:7-alpine)
  shop-worker-1 (api:2.4, restarting, code 1)
Services
  backup (failed)
  ssh (public 22)
  1 without a port (cron)`
	if run.Verbatim != want {
		t.Errorf("the outline is\n%s\nwant\n%s", run.Verbatim, want)
	}
}

func TestLargeMapIsCutIntoPages(t *testing.T) {
	host := shop(t)
	var containers []server.Container
	for i := range 50 {
		containers = append(containers, server.Container{Name: fmt.Sprintf("app-%d", i), Image: "app:1", State: "running"})
	}
	answer(t, host, server.QueryContainers, containers)
	run := host.Tool("diagram", `{"kind": "infra"}`)
	if len(run.Files) < 2 || !strings.Contains(run.Verbatim, "app-49") {
		t.Fatalf("got %d pictures, the error %v and the outline\n%s", len(run.Files), run.Err, run.Verbatim)
	}
	checkPictures(t, run.Files, 1080)
}

func TestMapSaysWhatItCouldNotSee(t *testing.T) {
	host := shop(t)
	delete(host.Queries, string(server.QueryPorts))
	run := host.Command("map", "")
	if !strings.Contains(run.Text, "The ports are missing") || strings.Contains(run.Verbatim, "nothing listens") {
		t.Errorf("got %q and\n%s", run.Text, run.Verbatim)
	}
}

func TestWideFlowchartIsTurnedToFitAPhone(t *testing.T) {
	source, _ := json.Marshal(`flowchart LR
		U([Użytkownik 👤]) -->|HTTPS| N[nginx<br>TLS ends here] --> C{Cached?}
		C -- yes --> R[(Redis)]
		C -- no --> A
		subgraph app [the shop]
		  A[API] --> W[Worker] & D[(PostgreSQL)]
		  W -.->|retries| A
		  W --> D
		end
		N --> D`)
	run := shop(t).Tool("diagram", `{"title": "How a request is served", "source": `+string(source)+`}`)
	if run.Err != nil || len(run.Files) != 1 || !strings.Contains(run.Text, "7 nodes and 9 links") {
		t.Fatalf("got %q, %d pictures and the error %v", run.Text, len(run.Files), run.Err)
	}
	checkPictures(t, run.Files, 1080)
}

func TestBadArgumentsAreExplained(t *testing.T) {
	for args, want := range map[string]string{
		`{"kind": "pie"}`:                          "give the kind infra",
		`{"kind": "mermaid"}`:                      "nothing to draw",
		`{"source": "sequenceDiagram\nA->>B: hi"}`: "only flowcharts",
	} {
		if run := shop(t).Tool("diagram", args); run.Err == nil || !strings.Contains(run.Err.Error(), want) {
			t.Errorf("%s: got the error %v, want %q", args, run.Err, want)
		}
	}
}
