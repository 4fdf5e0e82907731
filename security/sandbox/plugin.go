package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"

	"github.com/pipe-chatops/pipe/security/sandbox/internal/confine"
	"github.com/pipe-chatops/pipe/security/sandbox/internal/wire"
)

const (
	defaultMemory = 512 << 20
	// minMemory is what a Go program with gRPC maps before it has done anything.
	minMemory = 128 << 20
	// maxSocketDir leaves room for go-plugin's file name in a socket address.
	maxSocketDir = 80
)

// ErrChecksum is wrapped when a plugin's binary is not the one that was pinned.
var ErrChecksum = errors.New("the binary does not match its checksum")

// Plugin describes a plugin process.
type Plugin struct {
	// Path names a static binary. It is opened once, and that descriptor is
	// checked and executed, so the plugin's user needs no way to the path.
	Path string
	// SHA256 is the binary's checksum in hexadecimal.
	SHA256 string
	// StateDir and SocketDir are the only places that the plugin can open.
	// SocketDir is also its TMPDIR. They are made if missing, and given to UID,
	// who must be able to pass through SocketDir's parents. StateDir is the
	// working directory, which on Linux needs no way to it.
	StateDir, SocketDir string
	// UID is the user and group to run as. Zero keeps the caller's, which root must not do.
	UID uint32
	// Env is the plugin's environment, besides TMPDIR and go-plugin's own
	// PLUGIN_ variables. The magic cookie belongs here.
	Env []string
	// Memory limits writable memory, in bytes. The default is 512 MiB.
	Memory uint64
}

// Launch is a plugin ready to start. Close it when the plugin is done with.
type Launch struct {
	// Cmd is for go-plugin's ClientConfig. Start it only within [Launch.Start].
	Cmd *exec.Cmd

	channel *channel
	state   *os.File
	closed  chan struct{}
	close   sync.Once
}

// Plugin prepares a plugin's process. It is confined from its first instruction.
func (s *Sandbox) Plugin(plugin Plugin) (*Launch, error) {
	if err := plugin.prepare(); err != nil {
		return nil, err
	}
	binary, err := os.Open(plugin.Path)
	if err != nil {
		return nil, fmt.Errorf("open the plugin: %w", err)
	}
	launcher, err := os.Open(s.program)
	if err != nil {
		binary.Close()
		return nil, fmt.Errorf("open the sandbox: %w", err)
	}
	state, err := os.Open(plugin.StateDir)
	if err != nil {
		return nil, errors.Join(err, binary.Close(), launcher.Close())
	}
	channel, err := openChannel(wire.Request{Plugin: &wire.Plugin{
		Path: plugin.Path, SHA256: plugin.SHA256,
		Env: append([]string{"TMPDIR=" + plugin.SocketDir, "PLUGIN_UNIX_SOCKET_DIR=" + plugin.SocketDir}, plugin.Env...),
		Limits: confine.Plugin{
			Kernel: s.kernel, Dirs: []string{".", plugin.SocketDir},
			Memory: max(cmp.Or(plugin.Memory, defaultMemory), minMemory), OwnUser: plugin.UID != 0,
		},
	}})
	if err != nil {
		return nil, errors.Join(err, binary.Close(), launcher.Close(), state.Close())
	}
	cmd := &exec.Cmd{
		Path: s.program, Args: []string{ProgramName, wire.Serve}, Env: []string{}, Dir: plugin.StateDir,
		ExtraFiles: []*os.File{channel.theirs, binary, launcher}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	confine.DieWithParent(cmd.SysProcAttr)
	if plugin.UID != 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: plugin.UID, Gid: plugin.UID}
		if runtime.GOOS == "linux" {
			cmd.Path = fmt.Sprintf("/proc/self/fd/%d", wire.LauncherFD)
			// The child changes directory as UID, but before it renumbers its descriptors.
			cmd.Dir = fmt.Sprintf("/proc/self/fd/%d", state.Fd())
		}
	}
	return &Launch{Cmd: cmd, channel: channel, state: state, closed: make(chan struct{})}, nil
}

func (p Plugin) prepare() error {
	switch {
	case p.SHA256 == "":
		return errors.New("a plugin needs a checksum")
	case p.UID == 0 && os.Geteuid() == 0:
		return errors.New("a plugin must not run as root; give it a user id")
	case len(p.SocketDir) > maxSocketDir:
		return fmt.Errorf("the plugin's socket directory %s is too long for a socket address; keep it within %d bytes", p.SocketDir, maxSocketDir)
	}
	for _, dir := range []string{p.StateDir, p.SocketDir} {
		if !filepath.IsAbs(dir) {
			return fmt.Errorf("the plugin's directory %q is not an absolute path", dir)
		}
		if err := ownDirectory(dir, p.UID); err != nil {
			return fmt.Errorf("prepare the plugin's directory: %w", err)
		}
	}
	return nil
}

func ownDirectory(path string, uid uint32) error {
	if err := os.MkdirAll(path, 0o711); err != nil {
		return err
	}
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	defer dir.Close()
	if uid != 0 {
		if err := dir.Chown(int(uid), int(uid)); err != nil {
			return err
		}
	}
	// Only the owner may change the mode when root lacks CAP_FOWNER.
	if info, err := dir.Stat(); err != nil || info.Mode().Perm() == 0o700 {
		return err
	}
	return dir.Chmod(0o700)
}

// Start calls start, which must start Cmd, for instance by go-plugin's
// Client.Start. It does so on a thread that lasts until Close, because the
// kernel kills the plugin when that thread ends: so the plugin also dies with
// this process. If the sandbox refused the plugin, the error says why.
func (l *Launch) Start(start func() error) error {
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		started <- start()
		<-l.closed
	}()
	err := <-started
	// With no report, the exec closed the channel: all went well so far.
	defer l.release()
	switch report, _ := l.channel.finish(); {
	case report.WrongChecksum:
		return fmt.Errorf("%w; if you changed it, add the plugin again", ErrChecksum)
	case report.Failure != "":
		return fmt.Errorf("the sandbox could not start the plugin: %s", report.Failure)
	}
	return err
}

func (l *Launch) release() {
	for _, file := range l.Cmd.ExtraFiles {
		file.Close()
	}
	l.state.Close()
	l.channel.close()
}

// Close releases what the launch holds. Stop the plugin first.
func (l *Launch) Close() {
	l.close.Do(func() {
		l.release()
		close(l.closed)
	})
}
