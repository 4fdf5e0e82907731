// Package sandbox runs safe commands and plugins under the kernel's
// restrictions, through the pipe-sandbox program.
//
// A safe command is judged again with its arguments expanded, and its programs
// start where writing files and signalling fail. A plugin starts where it can
// only use its own directories and answer the daemon. Neither limits what a
// permitted network service does on a program's behalf, and on a kernel without
// Landlock files are not fully protected: see [Sandbox.Status].
package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/pipe-chatops/pipe/security/sandbox/internal/confine"
)

// Mode says what to do when the kernel cannot enforce everything.
type Mode string

const (
	// Auto uses what the kernel has.
	Auto Mode = "auto"
	// Required refuses to go on without Landlock and seccomp.
	Required Mode = "required"
	// Off leaves safe commands unconfined. They still get their second look, and
	// plugins are still confined.
	Off Mode = "off"
)

// ProgramName is the file name of the program that does the work.
const ProgramName = "pipe-sandbox"

// Config sets up a Sandbox.
type Config struct {
	// Mode defaults to Auto.
	Mode Mode
	// Program is the path of pipe-sandbox. By default it lies beside this executable.
	Program string
}

// Sandbox prepares confined processes. It is safe for concurrent use.
type Sandbox struct {
	mode    Mode
	program string
	kernel  confine.Kernel
	// mounts reports whether read-only mounts stand in for Landlock.
	mounts func() bool
}

// New checks the configuration against this machine. It starts nothing.
func New(config Config) (*Sandbox, error) { return newSandbox(config, confine.Detect()) }

func newSandbox(config Config, kernel confine.Kernel) (*Sandbox, error) {
	s := &Sandbox{mode: config.Mode, program: config.Program, kernel: kernel}
	s.mounts = sync.OnceValue(func() bool { return kernel.Landlock == 0 && confine.CanMount() })
	switch s.mode {
	case "", Auto, Off:
	case Required:
		if kernel.Landlock == 0 || !kernel.Seccomp {
			return nil, errors.New(`security.sandbox is "required", but this system lacks Landlock or seccomp; use Linux 5.13 or later with Landlock enabled, or set it to "auto"`)
		}
	default:
		return nil, fmt.Errorf("unknown sandbox mode %q: use auto, required or off", s.mode)
	}
	if s.program == "" {
		self, err := os.Executable()
		if err != nil {
			return nil, fmt.Errorf("find %s: %w", ProgramName, err)
		}
		s.program = filepath.Join(filepath.Dir(self), ProgramName)
	}
	if _, err := exec.LookPath(s.program); err != nil {
		return nil, fmt.Errorf("%s is missing or not executable; run make build, or install it beside pipe", s.program)
	}
	return s, nil
}

// Status describes the protection in force.
type Status struct {
	// Full is set when both safe commands and plugins are confined in every way.
	Full bool
	// Landlock is the kernel's ABI version, or 0.
	Landlock int
	Seccomp  bool
	// Summary says it in a sentence, for the operator.
	Summary string
}

// Status says what is enforced on this machine.
func (s *Sandbox) Status() Status {
	status := Status{Landlock: s.kernel.Landlock, Seccomp: s.kernel.Seccomp}
	switch {
	case s.mode == Off:
		status.Summary = `The sandbox is off (security.sandbox = "off"), so reads rely on the classifier alone.`
	case status.Landlock > 0 && status.Seccomp:
		status.Full = true
		status.Summary = fmt.Sprintf("Reads and plugins are sandboxed with Landlock (ABI %d) and seccomp.", status.Landlock)
	case status.Landlock > 0:
		status.Summary = "This kernel has no seccomp: reads and plugins cannot write files, but can use sockets and signals."
	case s.mounts():
		status.Summary = "This kernel has no Landlock: reads run on read-only mounts, and plugins can open any file that their user can."
	default:
		status.Summary = "This system has no Landlock: reads rely on the classifier to leave files alone, and plugins can open any file that their user can."
	}
	return status
}
