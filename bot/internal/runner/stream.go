package runner

import (
	"fmt"
	"io"
	"os"
	"syscall"
	"time"
)

const (
	// stragglerGrace lets a helper such as >(tee) print after its shell has gone.
	stragglerGrace = 200 * time.Millisecond
	// maxPipeBuffer is the most that an unprivileged process can leave in a pipe.
	maxPipeBuffer = 1 << 20
)

// stream captures what a process writes to a pipe.
type stream struct {
	reader, writer *os.File
	capture        *Capture
	copied         chan error
}

func openStream(maxOutput int) (*stream, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("making a pipe for the command's output: %w", err)
	}
	s := &stream{reader: reader, writer: writer, capture: NewCapture(maxOutput), copied: make(chan error, 1)}
	go func() {
		_, err := io.Copy(s.capture, reader)
		s.copied <- err
	}()
	return s, nil
}

// finish returns all that the process wrote before it ended, without waiting
// for a daemon that it left holding the pipe.
func (s *stream) finish() Output {
	defer s.reader.Close()
	s.writer.Close()
	_ = s.reader.SetReadDeadline(time.Now().Add(stragglerGrace)) // Pipes support deadlines.
	if err := <-s.copied; err != nil && !s.drain() {
		s.discardRest()
	}
	return s.capture.Output()
}

// drain takes what is in the pipe now, which on a busy machine the deadline
// may have cut off, and reports whether every writer has gone.
func (s *stream) drain() (ended bool) {
	raw, err := s.reader.SyscallConn()
	if err != nil {
		return false
	}
	_ = raw.Control(func(fd uintptr) {
		buffer := make([]byte, 32<<10)
		for taken := 0; taken < maxPipeBuffer; {
			n, err := syscall.Read(int(fd), buffer)
			if n <= 0 {
				ended = err == nil
				return
			}
			_, _ = s.capture.Write(buffer[:n])
			taken += n
		}
	})
	return ended
}

// discardRest gives the pipe a reader that outlives Pipe and ends with the
// daemon, whose next line of output would otherwise kill it with SIGPIPE.
func (s *stream) discardRest() {
	sink := command([]string{findProgram("cat")}, Request{Dir: "/"})
	sink.Stdin = s.reader
	if err := syscall.SetNonblock(int(s.reader.Fd()), false); err == nil && sink.Start() == nil {
		reap(sink)
	}
}
