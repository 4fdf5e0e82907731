package docker

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"
)

// Inside starts programs in a running container. It implements remote.Transport.
type Inside struct {
	Engine    *Engine
	Container string
	// User defaults to the container's own.
	User string
}

// Identify returns the container's id, which changes when it is made anew.
func (in Inside) Identify(ctx context.Context) (string, error) {
	api, err := in.Engine.connect()
	if err != nil {
		return "", err
	}
	found, err := api.ContainerInspect(ctx, in.Container)
	if err != nil {
		return "", in.Engine.explain("find the container "+in.Container, err)
	}
	if found.State == nil || !found.State.Running || found.State.Paused {
		return "", fmt.Errorf("the container %s is not running; start it first", in.Container)
	}
	return found.ID, nil
}

// Exec implements remote.Transport.
func (in Inside) Exec(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	api, err := in.Engine.connect()
	if err != nil {
		return 0, err
	}
	operation := "run a command in " + in.Container
	created, err := api.ContainerExecCreate(ctx, in.Container, container.ExecOptions{
		Cmd: argv, User: in.User, AttachStdin: true, AttachStdout: true, AttachStderr: true,
	})
	if err != nil {
		return 0, in.Engine.explain(operation, err)
	}
	stream, err := api.ContainerExecAttach(ctx, created.ID, container.ExecAttachOptions{})
	if err != nil {
		return 0, in.Engine.explain(operation, err)
	}
	var feeder sync.WaitGroup
	defer feeder.Wait()
	defer stream.Close()
	defer context.AfterFunc(ctx, stream.Close)()
	feeder.Go(func() {
		_, _ = io.Copy(stream.Conn, stdin) // A script need not read its input.
		_ = stream.CloseWrite()
	})
	if _, err := stdcopy.StdCopy(stdout, stderr, stream.Reader); err != nil {
		return 0, in.Engine.explain(operation, err)
	}
	for {
		state, err := api.ContainerExecInspect(ctx, created.ID)
		if err != nil {
			return 0, in.Engine.explain(operation, err)
		}
		if !state.Running {
			return state.ExitCode, nil
		}
		time.Sleep(20 * time.Millisecond)
	}
}
