// Package listtest fakes the part of Docker's API that lists and inspects containers.
package listtest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

// Secret is in every container's environment, command and labels.
const Secret = "correct-horse-battery"

// Engine runs containers named app-0, app-1 and so on.
type Engine struct {
	// URL is for the test, and Host for DOCKER_HOST.
	URL, Host string
	// Restarts is every container's count, which the test may change.
	Restarts    atomic.Int64
	Inspections atomic.Int64
}

const labels = `{"com.docker.compose.project": "shop", "com.docker.compose.service": "app",
	"com.docker.compose.project.working_dir": "/srv/shop", "com.docker.compose.project.config_files": "compose.yml",
	"traefik.enable": "false", "traefik.http.middlewares.auth.basicauth.users": "` + Secret + `",
	"traefik.http.routers.app.rule": "Host(\"app.test\") && Header(\"X-Key\", \"` + Secret + `\")"}`

// New starts an engine on the loopback interface. It stops with the test.
func New(t testing.TB, containers int) *Engine {
	engine, mux := &Engine{}, http.NewServeMux()
	mux.HandleFunc("/_ping", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Api-Version", "1.41") })
	mux.HandleFunc("GET /v1.41/containers/json", func(w http.ResponseWriter, _ *http.Request) {
		var list []string
		for i := range containers {
			list = append(list, fmt.Sprintf(`{"Id": "%064d", "Names": ["/app-%d"], "Image": "app:1", "ImageID": "sha256:%064d", "Command": %q,
				"State": "running", "Status": "Up %d seconds", "Labels": %s, "Mounts": [{"Source": "/var/run/docker.sock"}],
				"Ports": [{"IP": "127.0.0.1", "PrivatePort": 80, "PublicPort": %d, "Type": "tcp"}, {"PrivatePort": 81, "Type": "tcp"}],
				"NetworkSettings": {"Networks": {"shop": {"IPAddress": "172.18.0.%d"}}}}`,
				i, i, 0, "app --password "+Secret, 59-engine.Restarts.Load(), labels, 9000+i, 2+i))
		}
		fmt.Fprintf(w, "[%s]", strings.Join(list, ","))
	})
	mux.HandleFunc("GET /v1.41/containers/{id}/json", func(w http.ResponseWriter, r *http.Request) {
		engine.Inspections.Add(1)
		i, _ := strconv.Atoi(r.PathValue("id"))
		fmt.Fprintf(w, `{"Id": %q, "Name": "/app-%d", "RestartCount": %d, "State": {"Status": "running", "Health": {"Status": "healthy"}},
			"HostConfig": {"Privileged": true, "NetworkMode": "shop"},
			"Config": {"Image": "app:1", "Env": ["DB_PASSWORD=%s", "LETSENCRYPT_HOST=app.test"], "Labels": %s}}`,
			r.PathValue("id"), i, engine.Restarts.Load(), Secret, labels)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	engine.URL, engine.Host = server.URL, "tcp://"+server.Listener.Addr().String()
	return engine
}
