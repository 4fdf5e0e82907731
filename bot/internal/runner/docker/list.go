package docker

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"

	"github.com/pipe-chatops/pipe/sdk/server"
)

// described is a container as it was when the engine's list said status.
type described struct {
	status    string
	container server.Container
}

// Containers lists all containers by name. It inspects one again only when its
// line in the list has changed, which for a steady container is hourly at most.
// Callers must not change what the containers' slices and maps hold.
func (e *Engine) Containers(ctx context.Context) ([]server.Container, error) {
	api, err := e.connect()
	if err != nil {
		return nil, err
	}
	summaries, err := api.ContainerList(ctx, container.ListOptions{All: true})
	if err != nil {
		return nil, e.explain("list containers", err)
	}
	e.mu.Lock()
	before := e.described
	e.mu.Unlock()

	now, containers := map[string]described{}, make([]server.Container, 0, len(summaries))
	for _, summary := range summaries {
		entry, status := before[summary.ID], summary.State+summary.Status+strings.Join(summary.Names, "")
		if entry.status != status || status == "" {
			details, err := api.ContainerInspect(ctx, summary.ID)
			if errdefs.IsNotFound(err) {
				continue
			}
			if err != nil {
				return nil, e.explain("inspect a container", err)
			}
			entry = described{status, describe(summary, details)}
		}
		now[summary.ID], containers = entry, append(containers, entry.container)
	}
	e.mu.Lock()
	e.described = now
	e.mu.Unlock()
	slices.SortFunc(containers, func(a, b server.Container) int { return cmp.Compare(a.Name, b.Name) })
	return containers, nil
}

func describe(summary container.Summary, details container.InspectResponse) server.Container {
	const compose = "com.docker.compose."
	c := server.Container{
		ID: shortID(summary.ID), Image: summary.Image, ImageID: shortID(summary.ImageID), State: summary.State,
		Project: summary.Labels[compose+"project"], Service: summary.Labels[compose+"service"],
		OneOff: strings.EqualFold(summary.Labels[compose+"oneoff"], "true"),
		DockerSocket: slices.ContainsFunc(summary.Mounts, func(m container.MountPoint) bool {
			return path.Base(m.Source) == "docker.sock"
		}),
	}
	for file := range strings.SplitSeq(summary.Labels[compose+"project.config_files"], ",") {
		if file != "" && !path.IsAbs(file) {
			file = path.Join(summary.Labels[compose+"project.working_dir"], file)
		}
		if path.IsAbs(file) {
			c.ComposeFiles = append(c.ComposeFiles, file)
		}
	}
	c.Published, c.Addresses = endpoints(summary)
	if details.Config != nil {
		c.Image, c.Routing = details.Config.Image, routing(summary.Labels, details.Config.Env)
	}
	if details.ContainerJSONBase == nil {
		return c
	}
	c.Name, c.Restarts = strings.TrimPrefix(details.Name, "/"), details.RestartCount
	if state := details.State; state != nil {
		c.ExitCode, c.OOMKilled = state.ExitCode, state.OOMKilled
		if state.Health != nil {
			c.Health = state.Health.Status
		}
	}
	if host := details.HostConfig; host != nil {
		c.Privileged, c.HostNetwork, c.OneOff = host.Privileged, host.NetworkMode == "host", c.OneOff || host.AutoRemove
	}
	return c
}

func endpoints(summary container.Summary) (published []server.Published, addresses []string) {
	for _, port := range summary.Ports {
		if port.PublicPort != 0 {
			published = append(published, server.Published{Protocol: port.Type, Address: port.IP, Port: int(port.PublicPort), Inner: int(port.PrivatePort)})
		}
	}
	slices.SortFunc(published, func(a, b server.Published) int {
		return cmp.Or(cmp.Compare(a.Port, b.Port), cmp.Compare(a.Protocol, b.Protocol), cmp.Compare(a.Address, b.Address))
	})
	if summary.NetworkSettings != nil {
		for _, name := range slices.Sorted(maps.Keys(summary.NetworkSettings.Networks)) {
			if network := summary.NetworkSettings.Networks[name]; network != nil && network.IPAddress != "" {
				addresses = append(addresses, network.IPAddress)
			}
		}
	}
	return published, addresses
}

var secretMatchers = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(Header|Query)\\w*\\((`[^`]*`|[^)])*\\)") })

// routing picks by allow-list: other labels and variables hold passwords.
func routing(labels map[string]string, environment []string) map[string]string {
	picked := map[string]string{}
	for label, value := range labels {
		label = strings.ToLower(label)
		router, isRouter := strings.CutPrefix(label, "traefik.http.routers.")
		_, setting, _ := strings.Cut(router, ".")
		if label == "traefik.enable" || isRouter && slices.Contains([]string{"rule", "tls", "tls.certresolver", "entrypoints"}, setting) {
			// A rule may also match a secret header or query parameter.
			picked[label] = secretMatchers().ReplaceAllString(value, "")
		}
	}
	for _, variable := range environment {
		if name, value, _ := strings.Cut(variable, "="); name == "VIRTUAL_HOST" || name == "LETSENCRYPT_HOST" {
			picked[name] = value
		}
	}
	return picked
}

func shortID(id string) string {
	id = strings.TrimPrefix(id, "sha256:")
	return id[:min(12, len(id))]
}

// Reclaimable returns the size of the dangling images and the unused build cache.
func (e *Engine) Reclaimable(ctx context.Context) (uint64, error) {
	api, err := e.connect()
	if err != nil {
		return 0, err
	}
	usage, err := api.DiskUsage(ctx, types.DiskUsageOptions{Types: []types.DiskUsageObject{types.ImageObject, types.BuildCacheObject}})
	if err != nil {
		return 0, e.explain("measure its disk usage", err)
	}
	var size int64
	for _, image := range usage.Images {
		untagged := len(image.RepoTags) == 0 || image.RepoTags[0] == "<none>:<none>"
		if untagged && image.Containers <= 0 {
			size += image.Size - max(image.SharedSize, 0)
		}
	}
	for _, record := range usage.BuildCache {
		if !record.InUse && !record.Shared {
			size += record.Size
		}
	}
	return uint64(max(size, 0)), nil
}
