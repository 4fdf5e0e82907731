//go:build lab

package labtest

import "testing"

// CI runs this by itself early on, so that the slow downloads overlap the linting.
func TestTheImagesBuild(t *testing.T) {
	for name, build := range map[string]func(testing.TB) string{"server": Image, "tiny": TinyImage, "engine": engineImage} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			Docker(t, "run", "--rm", "--network=none", "--entrypoint=sh", build(t), "-c", "exit 0")
		})
	}
}
