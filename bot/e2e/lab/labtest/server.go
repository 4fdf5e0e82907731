package labtest

import (
	"crypto/rand"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
)

// BinDir is where a server sees the built binaries, read-only.
const BinDir = "/opt/pipe"

// Options says how a server differs from the usual one.
type Options struct {
	// Network is from NewNetwork. On it the server answers to Hostname.
	Network  string
	Hostname string
	// Firewall lets the server change the rules of its own network namespace.
	Firewall bool
	// Engine gives the server Docker and Compose of its own, and the image
	// DebianImage. Its containers reach it at EngineGateway.
	Engine bool
	// DockerArgs are added to "docker run".
	DockerArgs []string
}

// Server is a running container. It serves http://shop.test, https://shop.test
// and http://blog.test, and admits /root/.ssh/id_ed25519 as root and as deploy.
type Server struct {
	// ID is the container's.
	ID string

	t      testing.TB
	shared string
}

// NewNetwork creates a Docker network with no way out, for the length of the test.
func NewNetwork(t testing.TB) string {
	t.Helper()
	name := "pipe-lab-" + strings.ToLower(rand.Text()[:10])
	Docker(t, "network", "create", "--internal", name)
	t.Cleanup(func() { Docker(t, "network", "rm", name) })
	return name
}

// Start boots a server and removes it when the test ends.
func Start(t testing.TB, options Options) *Server {
	t.Helper()
	// Not t.TempDir: sockets need a short path.
	shared, err := os.MkdirTemp("", "lab")
	harness.Must(t, err)
	t.Cleanup(func() { harness.Must(t, os.RemoveAll(shared)) })
	if options.Hostname == "" {
		options.Hostname = "lab"
	}
	args := []string{
		"run", "--detach", "--label=pipe-lab", "--hostname=" + options.Hostname, "--cgroupns=private", "--pids-limit=2000", "--memory=2g",
		// systemd mounts its cgroup, and lsof and ss look into other users' processes.
		"--cap-add=SYS_ADMIN", "--cap-add=SYS_PTRACE", "--cap-drop=MKNOD", "--security-opt=apparmor=unconfined",
		"--tmpfs=/run:exec,mode=755", "--tmpfs=/run/lock", "--tmpfs=/var/log/shop:size=32m,mode=755", "--tmpfs=/var/lib/shop:nr_inodes=2000,mode=755",
		"--add-host=shop.test:127.0.0.1", "--add-host=blog.test:127.0.0.1",
		"--volume=" + shared + ":" + sharedDir, "--volume=" + harness.Bin(t) + ":" + BinDir + ":ro",
	}
	if options.Network == "" {
		args = append(args, "--network=none", "--add-host="+options.Hostname+":127.0.0.1")
	} else {
		args = append(args, "--network="+options.Network, "--network-alias="+options.Hostname)
	}
	if options.Firewall {
		args = append(args, "--cap-add=NET_ADMIN")
	}
	image := Image
	if options.Engine {
		args, image = append(args, engineArgs()...), engineImage
	}
	s := &Server{t: t, shared: shared, ID: Docker(t, append(append(args, options.DockerArgs...), image(t))...)}
	t.Cleanup(func() { Docker(t, "rm", "--force", "--volumes", s.ID) })
	s.Await("systemctl is-active multi-user.target && curl -fs http://shop.test/")
	if options.Engine {
		s.startEngine()
	}
	return s
}

// Command returns a bash script to be run on the server as root, unstarted.
func (s *Server) Command(script string) *exec.Cmd {
	return exec.Command("docker", "exec", "--interactive", "--env=PATH="+BinDir+":/usr/local/bin:/usr/sbin:/usr/bin", s.ID, "bash", "-ec", script)
}

// Try runs a script, which stops at its first failing command, and returns its trimmed output.
func (s *Server) Try(script string) (string, error) { return output(s.Command(script)) }

// Run is Try that ends the test if the script fails.
func (s *Server) Run(script string) string {
	s.t.Helper()
	text, err := s.Try(script)
	harness.Must(s.t, err)
	return text
}

// Await repeats a script until it succeeds.
func (s *Server) Await(script string) {
	s.t.Helper()
	for deadline := time.Now().Add(2 * chattest.Patience); ; time.Sleep(200 * time.Millisecond) {
		_, err := s.Try(script)
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("gave up waiting: %v", err)
		}
	}
}

// Write creates or replaces a file, with its parents.
func (s *Server) Write(path, content string) {
	s.t.Helper()
	cmd := s.Command(`mkdir -p "$(dirname "$0")"; cat >"$0"`)
	cmd.Args, cmd.Stdin = append(cmd.Args, path), strings.NewReader(content)
	_, err := output(cmd)
	harness.Must(s.t, err)
}

// Status returns the HTTP status that curl gets on the server with the
// arguments, or "000" for no answer.
func (s *Server) Status(curlArgs string) string {
	s.t.Helper()
	return s.Run("curl -s -o /dev/null -w '%{http_code}' " + curlArgs + " || true")
}
