package labtest

import (
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
)

// What a server with Options.Engine has.
const (
	// DebianImage has apt and no package sources.
	DebianImage = "lab-debian:12"
	// NpmArchive adds Debian's npm to that image.
	NpmArchive = "/opt/lab/npm.tar"
	// EngineGateway is the server's address on its engine's default bridge.
	EngineGateway = "172.29.0.1"
)

// engineStart opens to the engine only what is the server's own: the cgroups
// beneath its container, and the settings of its network namespace.
const engineStart = `
for cgroup in $(findmnt -rn -o TARGET -t cgroup,cgroup2); do mount -o remount,bind,rw "$cgroup"; done
mkdir /run/proc && mount -t proc proc /run/proc && mount --bind /run/proc/sys/net /proc/sys/net && umount /run/proc
systemd-run --quiet --unit=lab-engine --service-type=notify --property=Delegate=yes \
	dockerd --iptables=false --bip=` + EngineGateway + `/24 --exec-opt=native.cgroupdriver=cgroupfs --oom-score-adjust=0
docker import --change 'CMD ["sleep", "infinity"]' /opt/lab/debian.tar ` + DebianImage

var engineBase = sync.OnceValues(func() (string, error) {
	base, err := baseImage()
	if err != nil {
		return "", err
	}
	return cached("pipe-lab-engine-base", "image/engine.sh", func(tag, dir string) error {
		_, err := output(exec.Command("bash", filepath.Join(dir, "engine.sh"), base, tag))
		return err
	})
})

func engineImage(t testing.TB) string {
	t.Helper()
	name, err := serverOn(engineBase, "pipe-lab-engine")
	harness.Must(t, err)
	return name
}

// engineArgs are what an engine needs to set up containers. The volume is
// anonymous, and goes with the server.
func engineArgs() []string {
	return []string{"--cap-add=NET_ADMIN", "--cap-add=MKNOD", "--security-opt=seccomp=unconfined", "--volume=/var/lib/docker"}
}

func (s *Server) startEngine() {
	s.t.Helper()
	if _, err := s.Try(engineStart); err != nil {
		log, _ := s.Try("journalctl -o cat -n 30 -u lab-engine")
		s.t.Fatalf("%v\n%s", err, log)
	}
}
