// Package docker is Pipe's only way to the Docker engine's API.
package docker

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/docker/docker/client"
)

// ErrAbsent reports that the machine has no Docker.
var ErrAbsent = errors.New("Docker is not installed here, or its socket is missing. If it is elsewhere, set DOCKER_HOST.")

// Engine is a Docker engine, which it first contacts when it is asked
// something. It is safe for concurrent use.
type Engine struct {
	host string

	mu        sync.Mutex
	client    *client.Client
	described map[string]described

	self atomic.Pointer[Self]
}

// New returns the engine at host, as in "unix:///run/docker.sock". An empty
// host means DOCKER_HOST, or else the usual socket.
func New(host string) *Engine {
	for _, candidate := range []string{host, os.Getenv(client.EnvOverrideHost)} {
		if candidate != "" {
			return &Engine{host: candidate}
		}
	}
	return &Engine{host: client.DefaultDockerHost}
}

// Present reports whether there is an engine to try, without contacting it.
func (e *Engine) Present() bool {
	socket, isSocket := strings.CutPrefix(e.host, "unix://")
	if !isSocket {
		return true
	}
	_, err := os.Stat(socket)
	return !errors.Is(err, fs.ErrNotExist)
}

// Close ends idle connections. The engine can be used again afterwards.
func (e *Engine) Close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.client == nil {
		return nil
	}
	return e.client.Close()
}

func (e *Engine) connect() (*client.Client, error) {
	if !e.Present() {
		return nil, ErrAbsent
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.client == nil {
		api, err := client.NewClientWithOpts(client.WithTLSClientConfigFromEnv(), client.WithHost(e.host), client.WithAPIVersionNegotiation())
		if err != nil {
			return nil, fmt.Errorf("Docker's address or TLS settings are unusable; check DOCKER_HOST and DOCKER_CERT_PATH: %w", err)
		}
		e.client = api
	}
	return e.client, nil
}

// explain puts the engine's commonest failures into a sentence with a next step.
func (e *Engine) explain(operation string, err error) error {
	switch {
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("Pipe may not use Docker at %s. Run it as root or add its user to the docker group.", e.host)
	case client.IsErrConnectionFailed(err):
		return fmt.Errorf("Docker does not answer at %s. Is it running?", e.host)
	default:
		return fmt.Errorf("Docker could not %s: %w", operation, err)
	}
}
