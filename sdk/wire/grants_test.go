package wire

import "testing"

func TestTheInspectGrantOpensNoListAndNoQueryOfTheCore(t *testing.T) {
	grants := &Grants{Actions: []string{"inspect"}, Lists: []string{"journal"}}
	for query, allowed := range map[string]bool{"ports": true, "journal": true, "directory": false, "pipe_scan": false, "pipe_update": false} {
		if err := grants.CheckAction("inspect", query); (err == nil) != allowed {
			t.Errorf("%s: %v", query, err)
		}
	}
}
