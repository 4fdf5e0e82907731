package docker

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/client"
)

const (
	// installationLabel marks what one data directory's Pipe made, and
	// processLabel which of its runs did.
	installationLabel = "pipe.installation"
	processLabel      = "pipe.process"

	pullTimeout = 15 * time.Minute
	// chorePatience bounds a request that must outlast its caller's context.
	chorePatience = 2 * time.Minute
)

// Launcher builds every container that Pipe starts through the API. It is
// safe for concurrent use.
type Launcher struct {
	engine  *Engine
	idFile  string
	process string

	mu sync.Mutex
}

// NewLauncher returns a launcher whose containers carry the id in idFile,
// which it creates with the first of them. One process at a time may use the file.
func NewLauncher(engine *Engine, idFile string) *Launcher {
	return &Launcher{engine: engine, idFile: idFile, process: randomName()}
}

func randomName() string { return strings.ToLower(rand.Text()[:12]) }

// Ready returns a sentence for the person unless Docker answers.
func (l *Launcher) Ready(ctx context.Context) error {
	api, err := l.engine.connect()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, chorePatience)
	defer cancel()
	if _, err := api.Ping(ctx); err != nil {
		return l.engine.explain("answer", err)
	}
	return nil
}

// Sweep removes the containers that an earlier process left behind. It does
// not contact Docker if this installation has never started one.
func (l *Launcher) Sweep(ctx context.Context) error {
	if _, err := os.Stat(l.idFile); err != nil || !l.engine.Present() {
		return nil
	}
	api, err := l.engine.connect()
	if err != nil {
		return err
	}
	id, err := l.installation()
	if err != nil {
		return err
	}
	ours := filters.NewArgs(filters.Arg("label", installationLabel+"="+id))
	found, err := api.ContainerList(ctx, container.ListOptions{All: true, Filters: ours})
	if err != nil {
		return l.engine.explain("list containers", err)
	}
	for _, c := range found {
		if c.Labels[processLabel] != l.process {
			err = errors.Join(err, l.remove(ctx, api, c.ID))
		}
	}
	return err
}

func (l *Launcher) installation() (string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	id, err := os.ReadFile(l.idFile)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(id) == 0 {
		id = []byte(randomName())
		err = os.WriteFile(l.idFile, id, 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("the id that marks Pipe's containers is unavailable: %w", err)
	}
	return strings.TrimSpace(string(id)), nil
}

// image inspects an image, after pulling it if it is absent.
func (l *Launcher) image(ctx context.Context, api *client.Client, name string, note func(string)) (image.InspectResponse, error) {
	details, err := api.ImageInspect(ctx, name)
	if errdefs.IsNotFound(err) {
		if note != nil {
			note("Pulling the image " + name)
		}
		if err := pull(ctx, api, name); err != nil {
			return details, fmt.Errorf("The image %s is not on this server and could not be pulled (%w). Check its name, or pull or build it yourself.", name, err)
		}
		details, err = api.ImageInspect(ctx, name)
	}
	if err != nil {
		return details, l.engine.explain("inspect the image "+name, err)
	}
	return details, nil
}

func pull(ctx context.Context, api *client.Client, name string) error {
	ctx, cancel := context.WithTimeout(ctx, pullTimeout)
	defer cancel()
	progress, err := api.ImagePull(ctx, name, image.PullOptions{})
	if err != nil {
		return err
	}
	defer progress.Close()
	for decoder := json.NewDecoder(progress); ; {
		var message struct{ Error string }
		switch err := decoder.Decode(&message); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case message.Error != "":
			return errors.New(message.Error)
		}
	}
}

// create labels and creates a container. Cancelling does not interrupt it,
// which would leave a container whose id nobody knows.
func (l *Launcher) create(ctx context.Context, api *client.Client, purpose string, config *container.Config, host *container.HostConfig) (string, error) {
	id, err := l.installation()
	if err != nil {
		return "", err
	}
	config.Labels = map[string]string{installationLabel: id, processLabel: l.process}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), chorePatience)
	defer cancel()
	created, err := api.ContainerCreate(ctx, config, host, nil, nil, "pipe-"+purpose+"-"+randomName())
	if err != nil {
		return "", l.engine.explain("create a container", err)
	}
	return created.ID, nil
}

// remove kills and removes a container with its anonymous volumes, even after ctx has ended.
func (l *Launcher) remove(ctx context.Context, api *client.Client, id string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), chorePatience)
	defer cancel()
	err := api.ContainerRemove(ctx, id, container.RemoveOptions{Force: true, RemoveVolumes: true})
	if err != nil && !errdefs.IsNotFound(err) {
		return l.engine.explain("remove the container "+shortID(id), err)
	}
	return nil
}
