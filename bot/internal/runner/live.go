package runner

import (
	"sync"
	"time"
)

const liveInterval = 250 * time.Millisecond

// Watch passes new output to live, as Request.Live describes, until stop
// returns. A slow callback never holds up the script. live may be nil.
func (c *Capture) Watch(live func(Output)) (stop func()) {
	if live == nil {
		return func() {}
	}
	done := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		ticker := time.NewTicker(liveInterval)
		defer ticker.Stop()
		var shown Output
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
				if output := c.Output().wholeLines(); output != shown {
					shown = output
					live(output)
				}
			}
		}
	})
	return func() {
		close(done)
		watcher.Wait()
	}
}
