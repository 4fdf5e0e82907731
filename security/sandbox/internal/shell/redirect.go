package shell

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
	"mvdan.cc/sh/v3/interp"

	"github.com/pipe-chatops/pipe/security/classify"
)

// open handles a redirect. The interpreter is not confined, so it writes to no
// file whatever the classifier says.
func (s *session) open(ctx context.Context, name string, flag int, _ os.FileMode) (io.ReadWriteCloser, error) {
	handler := interp.HandlerCtx(ctx)
	facts, write := s.facts(handler.Dir), flag != os.O_RDONLY
	if err := s.check(classify.Redirect(name, write, facts)); err != nil {
		return nil, err
	}
	path := inDirectory(handler.Dir, name)
	// These names mean the command's own streams, not this process's.
	switch filepath.Clean(path) {
	case "/dev/stdin", "/dev/fd/0":
		file, _ := handler.Stdin.(*os.File)
		return duplicate(file, name)
	case "/dev/stdout", "/dev/fd/1":
		file, _ := handler.Stdout.(*os.File)
		return duplicate(file, name)
	case "/dev/stderr", "/dev/fd/2":
		file, _ := handler.Stderr.(*os.File)
		return duplicate(file, name)
	case os.DevNull:
		return os.OpenFile(os.DevNull, os.O_RDWR, 0)
	}
	if write {
		return nil, &os.PathError{Op: "open", Path: name, Err: syscall.EPERM}
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, err
	}
	// A link could have been changed since the check, so judge what was opened.
	if opened, err := os.Readlink(fmt.Sprintf("/proc/self/fd/%d", file.Fd())); err == nil && filepath.IsAbs(opened) {
		if err := s.check(classify.Redirect(opened, false, facts)); err != nil {
			file.Close()
			return nil, err
		}
	}
	return file, nil
}

// duplicate returns a copy of a stream that can be closed. A nil one is closed already.
func duplicate(stream *os.File, name string) (io.ReadWriteCloser, error) {
	fd, err := unix.FcntlInt(stream.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: name, Err: err}
	}
	return os.NewFile(uintptr(fd), name), nil
}
