package harness

import (
	"strings"
	"syscall"
)

// Stacks ends the daemon with SIGQUIT and returns its goroutines' stacks.
func (p *Pipe) Stacks() string {
	p.t.Helper()
	before := len(p.Log())
	Must(p.t, p.daemon.Process.Signal(syscall.SIGQUIT))
	<-p.exited
	p.daemon = nil
	_, stacks, _ := strings.Cut(p.Log()[before:], "SIGQUIT")
	return stacks
}
