package docker

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/client"
	"github.com/docker/docker/pkg/stdcopy"
)

// nobody is the user of a container that has no files of the host's.
const nobody = 65534

// Limits bound a container. A zero field means 1 GiB, one CPU or 512 processes.
type Limits struct {
	MemoryMB  int
	CPUs      float64
	Processes int
}

func (l Limits) memoryMB() int { return cmp.Or(l.MemoryMB, 1024) }

// Network is what a container can reach. The zero value is Docker's bridge.
type Network string

const (
	// NoNetwork leaves a container its own loopback interface.
	NoNetwork Network = "none"
	// HostNetwork reaches what listens on the host's loopback interface.
	HostNetwork Network = "host"
)

// hardened is where every container's settings start.
func hardened(limits Limits, network Network) *container.HostConfig {
	memory := int64(limits.memoryMB()) << 20
	return &container.HostConfig{
		CapDrop: []string{"ALL"}, SecurityOpt: []string{"no-new-privileges"}, NetworkMode: container.NetworkMode(network),
		// Output is read as it comes, so a flood of it fills no disk.
		LogConfig: container.LogConfig{Type: "none"},
		// Under pressure the kernel kills this before the server's own services.
		OomScoreAdj: 800,
		Resources: container.Resources{
			Memory: memory, MemorySwap: memory, NanoCPUs: int64(cmp.Or(limits.CPUs, 1) * 1e9),
			PidsLimit: new(int64(cmp.Or(limits.Processes, 512))),
		},
	}
}

// attached is a started container whose output is being copied.
type attached struct {
	stream types.HijackedResponse
	// drained is closed when the output has ended.
	drained chan struct{}
}

// start attaches first, so that no output is lost. The caller must detach.
func (l *Launcher) start(ctx context.Context, api *client.Client, id string, stdin bool, stdout, stderr io.Writer) (*attached, error) {
	stream, err := api.ContainerAttach(ctx, id, container.AttachOptions{Stream: true, Stdin: stdin, Stdout: true, Stderr: true})
	if err != nil {
		return nil, l.engine.explain("attach to the container", err)
	}
	if err := api.ContainerStart(ctx, id, container.StartOptions{}); err != nil {
		stream.Close()
		return nil, l.engine.explain("start the container", err)
	}
	a := &attached{stream: stream, drained: make(chan struct{})}
	go func() {
		defer close(a.drained)
		_, _ = stdcopy.StdCopy(stdout, stderr, stream.Reader) // The exit code says how it ended.
	}()
	return a, nil
}

func (a *attached) detach() {
	a.stream.Close()
	<-a.drained
}

// wait returns a started container's exit code.
func wait(ctx context.Context, api *client.Client, id string) (int, error) {
	exited, failed := api.ContainerWait(ctx, id, container.WaitConditionNotRunning)
	select {
	case exit := <-exited:
		if exit.Error != nil {
			return 0, errors.New(exit.Error.Message)
		}
		return int(exit.StatusCode), nil
	case err := <-failed:
		return 0, err
	}
}
