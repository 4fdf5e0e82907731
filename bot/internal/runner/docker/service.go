package docker

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/client"
)

// StateDir is where a service sees its volume.
const StateDir = "/state"

// Service is a long-lived container. It runs as nobody, and sees no file of the host's.
type Service struct {
	// Name goes into the container's name: letters, digits, - and _.
	Name  string
	Image string
	// Args follow the image's entry point, as they do after "docker run IMAGE".
	Args    []string
	Env     []string
	Network Network
	Limits  Limits
	// State gives the service a volume at StateDir, which is then its home.
	// The volume goes with Name and lasts until RemoveState.
	State bool
	// Stderr, if set, receives standard error, and must not block.
	Stderr io.Writer
	// Note, if set, is told of a pull.
	Note func(text string)
}

// Process is a running service. Its owner must Close it.
type Process struct {
	running *attached
	output  *io.PipeReader
	close   func() error
}

// Attach starts a service that is spoken to: the process reads its standard
// output and writes its standard input. Ctx bounds only the start.
func (l *Launcher) Attach(ctx context.Context, service Service) (*Process, error) {
	return l.serve(ctx, service, true)
}

// Follow starts a service whose log, both streams of it, the process reads.
// The service blocks unless it is read. Ctx bounds only the start.
func (l *Launcher) Follow(ctx context.Context, service Service) (*Process, error) {
	return l.serve(ctx, service, false)
}

// Read fails once the service has ended, with io.EOF if its exit code was 0.
func (p *Process) Read(data []byte) (int, error) { return p.output.Read(data) }

func (p *Process) Write(data []byte) (int, error) { return p.running.stream.Conn.Write(data) }

// Close kills and removes the container.
func (p *Process) Close() error { return p.close() }

func (l *Launcher) serve(ctx context.Context, service Service, spoken bool) (*Process, error) {
	api, err := l.engine.connect()
	if err != nil {
		return nil, err
	}
	id, err := l.createService(ctx, api, service, spoken)
	if err != nil {
		return nil, err
	}
	reader, writer := io.Pipe()
	stderr := io.Writer(writer)
	if spoken {
		stderr = cmp.Or(service.Stderr, io.Discard)
	}
	running, err := l.start(ctx, api, id, spoken, writer, stderr)
	if err != nil {
		return nil, errors.Join(err, l.remove(ctx, api, id))
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var watcher sync.WaitGroup
	watcher.Go(func() {
		<-running.drained
		code, err := wait(ctx, api, id)
		if code != 0 {
			err = fmt.Errorf("the container exited with code %d", code)
		}
		writer.CloseWithError(err)
	})
	return &Process{running: running, output: reader, close: sync.OnceValue(func() error {
		cancel()
		reader.Close()
		running.detach()
		watcher.Wait()
		return l.remove(ctx, api, id)
	})}, nil
}

func (l *Launcher) createService(ctx context.Context, api *client.Client, service Service, spoken bool) (string, error) {
	if _, err := l.image(ctx, api, service.Image, service.Note); err != nil {
		return "", err
	}
	home, host := "/tmp", hardened(service.Limits, service.Network)
	if service.State {
		volume, err := l.volume(service.Name)
		if err != nil {
			return "", err
		}
		home, host.Mounts = StateDir, []mount.Mount{{Type: mount.TypeVolume, Source: volume, Target: StateDir}}
	}
	id, err := l.create(ctx, api, service.Name, &container.Config{
		Image: service.Image, Cmd: service.Args, Env: append([]string{"HOME=" + home}, service.Env...), User: fmt.Sprintf("%d:%d", nobody, nobody),
		// If Pipe dies, the service's input ends.
		OpenStdin: spoken, StdinOnce: spoken,
	}, host)
	if err != nil || !service.State {
		return id, err
	}
	if err := handOverState(ctx, api, id); err != nil {
		return "", errors.Join(l.engine.explain("prepare the state volume", err), l.remove(ctx, api, id))
	}
	return id, nil
}

// handOverState gives the volume to nobody. Unpacking a directory over it
// needs no privileged container and no program in the image.
func handOverState(ctx context.Context, api *client.Client, id string) error {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	err := writer.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: StateDir[1:] + "/", Mode: 0o700, Uid: nobody, Gid: nobody})
	if err := errors.Join(err, writer.Close()); err != nil {
		return err
	}
	return api.CopyToContainer(ctx, id, "/", &archive, container.CopyToContainerOptions{})
}

func (l *Launcher) volume(service string) (string, error) {
	id, err := l.installation()
	return "pipe-" + service + "-" + id, err
}

// RemoveState deletes the volume of a service that is not running, if it has one.
func (l *Launcher) RemoveState(ctx context.Context, service string) error {
	api, err := l.engine.connect()
	if err != nil {
		return err
	}
	volume, err := l.volume(service)
	if err != nil {
		return err
	}
	if err := api.VolumeRemove(ctx, volume, false); err != nil && !errdefs.IsNotFound(err) {
		return l.engine.explain("remove the volume "+volume, err)
	}
	return nil
}
