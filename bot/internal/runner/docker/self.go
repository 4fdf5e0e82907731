package docker

import (
	"context"
	"errors"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/security/paths"
)

// imageMark is in the environment of every container of Pipe's image.
const imageMark = "PIPE_CONTAINER=1"

const selfPatience = 10 * time.Second

var errNoSelf = errors.New("Pipe cannot tell which container it runs in. Start it from its own image, on a network of its own or the host's.")

// Self is the container that this process runs in.
type Self struct {
	ID, Name string

	image, pidMode string
	// sources holds, by mount point, where each mount comes from on the host.
	sources map[string]string
}

// Self asks the engine until it has once answered.
func (e *Engine) Self(ctx context.Context) (Self, error) {
	if known := e.self.Load(); known != nil {
		return *known, nil
	}
	api, err := e.connect()
	if err != nil {
		return Self{}, err
	}
	mounts, _ := os.ReadFile("/proc/self/mountinfo") // Without it there is no id.
	id := ownID(string(mounts))
	if id == "" {
		return Self{}, errNoSelf
	}
	ctx, cancel := context.WithTimeout(ctx, selfPatience)
	defer cancel()
	found, err := api.ContainerInspect(ctx, id)
	if err != nil {
		return Self{}, e.explain("find Pipe's own container", err)
	}
	// A container that borrows another's network gets its hostname file too.
	if found.ContainerJSONBase == nil || found.HostConfig == nil || found.Config == nil || !slices.Contains(found.Config.Env, imageMark) {
		return Self{}, errNoSelf
	}
	self := Self{ID: found.ID, Name: path.Base(found.Name), image: found.Image, pidMode: string(found.HostConfig.PidMode), sources: map[string]string{}}
	for _, mount := range found.Mounts {
		self.sources[mount.Destination] = mount.Source
	}
	e.self.Store(&self)
	return self, nil
}

// ownID finds the container's id in the source of its hostname file.
func ownID(mountinfo string) string {
	const source, mountPoint = 3, 4
	for line := range strings.Lines(mountinfo) {
		if fields := strings.Fields(line); len(fields) > mountPoint && fields[mountPoint] == "/etc/hostname" {
			// The last, since the engine's own directory may lie in a volume with such a name.
			if ids := regexp.MustCompile(`[0-9a-f]{64}`).FindAllString(fields[source], -1); len(ids) > 0 {
				return ids[len(ids)-1]
			}
		}
	}
	return ""
}

// Names returns all that a command may call the container.
func (s Self) Names() []string { return []string{s.Name, s.ID, shortID(s.ID)} }

// OnHost returns where the host keeps those of the container's files that lie in its mounts.
func (s Self) OnHost(files []string) []string {
	var found []string
	for point, source := range s.sources {
		for _, file := range files {
			if source != "" && paths.Within(file, point) {
				found = append(found, path.Join(source, strings.TrimPrefix(file, point)))
			}
		}
	}
	slices.Sort(found)
	return found
}
