package remedy

import (
	"errors"
	"testing"

	"github.com/pipe-chatops/pipe/sdk/server"
)

func TestAWorkshopProjectIsNeverBroughtUp(t *testing.T) {
	t.Parallel()
	p := Planner{Workshop: "/root/work"}
	// A pinned image ends the search too, but later, and before anything is read.
	c := server.Container{Name: "web", Project: "shop", Service: "web", Image: "sha256:abc", ImageID: "abc"}
	for file, want := range map[string]bool{"/root/work/shop/compose.yaml": true, "/root/workers/compose.yaml": false} {
		c.ComposeFiles = []string{"/srv/base.yaml", file}
		if _, err := p.findService(t.Context(), c); errors.Is(err, errWorkshop) != want {
			t.Errorf("%s: %v", file, err)
		}
	}
}
