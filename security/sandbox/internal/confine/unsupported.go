//go:build !(linux && (amd64 || arm64))

package confine

import (
	"errors"
	"os"
	"syscall"
)

// Detect reports that nothing can be enforced on this system.
func Detect() Kernel { return Kernel{} }

// CanMount reports that there are no mount namespaces here.
func CanMount() bool { return false }

// Ruleset fails, for want of Landlock.
func (Files) Ruleset(Kernel) (*os.File, error) { return nil, errors.ErrUnsupported }

// Exec becomes the program, unconfined.
func (p Program) Exec(argv, env []string) error {
	if err := p.changeUser(); err != nil {
		return err
	}
	return syscall.Exec(p.Path, argv, env)
}

// Exec becomes the plugin, unconfined. Not every system can execute a
// descriptor, so this goes by the file's name.
func (Plugin) Exec(binary *os.File, env []string) error {
	return syscall.Exec(binary.Name(), []string{binary.Name()}, env)
}

// DieWithParent does nothing here.
func DieWithParent(*syscall.SysProcAttr) {}
