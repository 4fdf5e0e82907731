// Package labtest runs real servers in containers: Debian 12 with systemd,
// nginx, sshd, cron and a small shop behind the proxy.
//
//	server := labtest.Start(t, labtest.Options{})
//	pipe := server.StartPipe(labtest.PipeOptions{})
//	pipe.Admin.Send("/run systemctl reload nginx")
//	server.Run("curl -s http://shop.test/")
//
// A server has no network but its own loopback, unless it is given one that
// leads nowhere else. The test and the server reach each other's ports through
// unix sockets in a shared directory.
package labtest

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
)

//go:embed image
var sources embed.FS

var baseImage = sync.OnceValues(func() (string, error) {
	return cached("pipe-lab-base", "image/base.sh", func(tag, dir string) error {
		_, err := output(exec.Command("bash", filepath.Join(dir, "base.sh"), tag))
		return err
	})
})

var serverImage = sync.OnceValues(func() (string, error) { return serverOn(baseImage, "pipe-lab") })

func serverOn(baseImage func() (string, error), name string) (string, error) {
	base, err := baseImage()
	if err != nil {
		return "", err
	}
	return cached(name, "image", func(tag, dir string) error {
		build := exec.Command("docker", "build", "--network=none", "--force-rm", "--build-arg=BASE="+base, "--tag="+tag, dir)
		build.Env = append(os.Environ(), "DOCKER_BUILDKIT=0")
		_, err := output(build)
		return err
	})
}

var tinyImage = sync.OnceValues(func() (string, error) {
	base, err := baseImage()
	if err != nil {
		return "", err
	}
	return cached("pipe-lab-tiny", "image/tiny.sh", func(tag, dir string) error {
		_, err := output(exec.Command("bash", filepath.Join(dir, "tiny.sh"), base, tag))
		return err
	})
})

// Image returns the name of the server's image, which it builds if need be.
func Image(t testing.TB) string {
	t.Helper()
	name, err := serverImage()
	harness.Must(t, err)
	return name
}

// TinyImage returns the name of an image that holds only BusyBox.
func TinyImage(t testing.TB) string {
	t.Helper()
	name, err := tinyImage()
	harness.Must(t, err)
	return name
}

// cached builds an image unless there is one from the same sources.
func cached(name, source string, build func(tag, dir string) error) (string, error) {
	hash := sha256.New()
	err := fs.WalkDir(sources, source, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := sources.ReadFile(path)
		fmt.Fprintf(hash, "%s %d %s", path, len(content), content)
		return err
	})
	if err != nil {
		return "", err
	}
	tag := fmt.Sprintf("%s:%x", name, hash.Sum(nil)[:6])

	// Test packages run side by side.
	lock, err := os.Create(filepath.Join(os.TempDir(), name+".lock"))
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	if found, err := output(exec.Command("docker", "images", "--quiet", tag)); err != nil || found != "" {
		return tag, err
	}
	dir, err := os.MkdirTemp("", name)
	if err != nil {
		return "", err
	}
	if err = os.CopyFS(dir, sources); err == nil {
		err = build(tag, filepath.Join(dir, "image"))
	}
	return tag, errors.Join(err, os.RemoveAll(dir))
}

// Docker runs the Docker client, and returns its trimmed output or ends the test.
func Docker(t testing.TB, args ...string) string {
	t.Helper()
	text, err := output(exec.Command("docker", args...))
	harness.Must(t, err)
	return text
}

func output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", cmd, err, &stdout, &stderr)
	}
	return strings.TrimSpace(stdout.String()), err
}
