package setup

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/runner"
	"github.com/pipe-chatops/pipe/bot/internal/runner/docker"
	"github.com/pipe-chatops/pipe/bot/internal/runner/host"
	"github.com/pipe-chatops/pipe/security/classify"
	"github.com/pipe-chatops/pipe/security/sandbox"
)

// host checks a container's way to the machine beneath it, without starting the helper.
func (d doctor) host(ctx context.Context) (string, error) {
	switch {
	case d.Host.Mounted():
	case d.Host.Contained:
		return "", note("Out of reach; commands run in Pipe's own container. See docs/containers.md.")
	default:
		return "Pipe runs on it directly", nil
	}
	box, err := sandbox.New(sandbox.Config{Mode: sandbox.Mode(d.Security.Sandbox)})
	if err != nil {
		return "", err
	}
	read, err := (&runner.Local{Sandbox: box}).Run(ctx, runner.Request{Script: "uname", Facts: classify.Facts{Root: d.Host.Root}})
	if err == nil && read.ExitCode != 0 {
		err = errors.New(strings.TrimSpace(read.Output.String()))
	}
	if err != nil || d.Security.Observe {
		return "Readable at " + d.Host.Root, err
	}
	if _, err = host.New(d.Host.Root, nil).Transport.Identify(ctx); err == nil && !d.Host.InPod {
		engine := docker.New(os.Getenv("DOCKER_HOST"))
		defer engine.Close()
		_, err = engine.Self(ctx)
	}
	return "Readable at " + d.Host.Root + ", and changed through the helper", err
}
