package shell

import (
	"cmp"
	"fmt"
	"os"
	"syscall"

	"github.com/pipe-chatops/pipe/security/classify"
)

// enterRoot makes the files that the facts describe this process's own, so
// that a path means to a program what it meant to the classifier.
func enterRoot(facts *classify.Facts) error {
	root, dir := facts.Root, cmp.Or(facts.Dir, "/")
	if root == "" || root == "/" {
		return nil
	}
	if err := syscall.Chroot(root); err != nil {
		return fmt.Errorf("the host's files at %s cannot be entered (%w); mount them there and grant the capability SYS_CHROOT", root, err)
	}
	if err := os.Chdir(dir); err != nil {
		return fmt.Errorf("the working directory cannot be used (%w); change to another", err)
	}
	if _, err := os.Stat("/proc/self"); err != nil {
		return fmt.Errorf("%s/proc does not show Pipe; share the host's processes with its container (pid: host)", root)
	}
	facts.Root = ""
	return os.Setenv("PWD", dir)
}
