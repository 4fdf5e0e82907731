package docker_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pipe-chatops/pipe/bot/internal/runner/docker"
	"github.com/pipe-chatops/pipe/bot/internal/runner/docker/listtest"
	"github.com/pipe-chatops/pipe/sdk/server"
)

func TestContainersAreDescribedWithoutTheirSecrets(t *testing.T) {
	engine := docker.New(listtest.New(t, 1).Host)
	defer engine.Close()
	got, err := engine.Containers(t.Context())
	want := []server.Container{{
		ID: "000000000000", Name: "app-0", Image: "app:1", ImageID: "000000000000", State: "running", Health: "healthy",
		Project: "shop", Service: "app", ComposeFiles: []string{"/srv/shop/compose.yml"},
		Published: []server.Published{{Protocol: "tcp", Address: "127.0.0.1", Port: 9000, Inner: 80}}, Addresses: []string{"172.18.0.2"},
		Routing:    map[string]string{"traefik.enable": "false", "traefik.http.routers.app.rule": `Host("app.test") && `, "LETSENCRYPT_HOST": "app.test"},
		Privileged: true, DockerSocket: true,
	}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("error %v; -want +got:\n%s", err, diff)
	}
}

func TestOnlyContainersThatChangedAreInspectedAgain(t *testing.T) {
	fake := listtest.New(t, 3)
	engine := docker.New(fake.Host)
	defer engine.Close()
	for _, round := range []struct{ restarts, inspections int64 }{{0, 3}, {0, 3}, {1, 6}} {
		fake.Restarts.Store(round.restarts)
		containers, err := engine.Containers(t.Context())
		if err != nil || int64(containers[2].Restarts) != round.restarts || fake.Inspections.Load() != round.inspections {
			t.Fatalf("got %+v, %v after %d inspections; want %+v", containers, err, fake.Inspections.Load(), round)
		}
	}
}

func TestAMissingOrDeadEngineIsExplained(t *testing.T) {
	dir, err := os.MkdirTemp("", "docker") // A socket's path must be short.
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	socket := filepath.Join(dir, "docker.sock")
	t.Setenv("DOCKER_HOST", "unix://"+socket)
	engine := docker.New("")
	if _, err := engine.Containers(t.Context()); !errors.Is(err, docker.ErrAbsent) {
		t.Errorf("without a socket: %v", err)
	}
	if err := os.WriteFile(socket, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := engine.Containers(t.Context()); err == nil || !strings.Contains(err.Error(), "Is it running?") {
		t.Errorf("with a dead socket: %v", err)
	}
}
