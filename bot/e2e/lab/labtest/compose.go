package labtest

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
)

// HelperConfig is for a Pipe in a container: a server has too few capabilities to pass on --privileged.
const HelperConfig = "[host]\nhelper_capabilities = [\"SYS_ADMIN\", \"SYS_PTRACE\"]\n"

// buildImage follows Pipe's Dockerfile. The binaries are already built, so
// its Go image only has to pretend, and there are no packages to install.
const buildImage = `
mount --make-rshared /
printf 'FROM ` + DebianImage + `\nRUN ln -s /bin/true /usr/local/bin/make\n' | docker build --quiet --network=none --tag=lab-go -
cd /src && cp -r ` + BinDir + ` bin && chmod +x deploy/docker/as-reader
docker build --quiet --network=none --file=deploy/docker/Dockerfile --tag=pipe \
	--build-arg=GO_IMAGE=lab-go --build-arg=BASE_IMAGE=` + DebianImage + ` --build-arg=PACKAGES= .`

// StartDockerHost boots a server whose own engine holds Pipe's image. That
// engine is the only one within reach, and all that it can mean by the host's
// processes, network and files are the server's.
func StartDockerHost(t testing.TB) *Server {
	t.Helper()
	s := Start(t, Options{Engine: true, DockerArgs: []string{"--cap-add=DAC_READ_SEARCH"}})
	deploy := os.DirFS(filepath.Join(harness.Root(t), "deploy", "docker"))
	names, err := fs.Glob(deploy, "*")
	harness.Must(t, err)
	for _, name := range names {
		content, err := fs.ReadFile(deploy, name)
		harness.Must(t, err)
		s.Write("/src/deploy/docker/"+name, string(content))
	}
	s.Run(buildImage)
	return s
}

// Compose runs Compose on one of Pipe's own files, as it ships.
func (s *Server) Compose(file, arguments string) {
	s.t.Helper()
	s.Run("COMPOSE_HTTP_TIMEOUT=300 PIPE_PROXY_IMAGE=" + DebianImage + " docker-compose -p pipe -f /src/deploy/docker/" + file + " " + arguments)
}
