package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	jobPoll = 50 * time.Millisecond
	// jobGrace is how long output may trail the exit code when a daemon keeps the pipe open.
	jobGrace = 2 * time.Second
)

var (
	// ErrNoJob reports a job that was never started, or has been forgotten.
	ErrNoJob = errors.New("there is no such background job")
	// ErrJobLost reports a job that was killed, perhaps by a reboot, before it finished.
	ErrJobLost = errors.New("the background job was killed before it finished, so it may have run in part")
)

// Await waits for a detached run, also one started before Pipe last restarted.
// Of the request it uses Job, MaxOutput and Live. If ctx ends, the job goes on.
func (l *Local) Await(ctx context.Context, request Request) (result Result, err error) {
	dir, err := l.jobDir(request.Job)
	if err != nil {
		return result, err
	}
	output, err := os.Open(filepath.Join(dir, outputFile))
	if errors.Is(err, fs.ErrNotExist) {
		return result, ErrNoJob
	} else if err != nil {
		return result, err
	}
	defer output.Close()
	capture := NewCapture(request.MaxOutput)
	defer capture.Watch(request.Live)()
	defer func() { result.Job, result.Output = request.Job, capture.Output() }()

	for waited := time.Duration(0); ; {
		alive := isAlive(dir)
		code, exited := readNumber(filepath.Join(dir, exitFile))
		if _, err := io.Copy(capture, output); err != nil {
			return result, err
		}
		switch {
		case exited && (!alive || waited >= jobGrace):
			return Result{ExitCode: code}, nil
		case exited:
			waited += jobPoll
		case !alive:
			return Result{ExitCode: -1}, ErrJobLost
		}
		select {
		case <-ctx.Done():
			return result, ctx.Err()
		case <-time.After(jobPoll):
		}
	}
}

// Jobs names the detached runs, finished or not, that have not been forgotten.
func (l *Local) Jobs() []string {
	entries, _ := os.ReadDir(l.JobsDir) // No directory, no jobs.
	var jobs []string
	for _, entry := range entries {
		jobs = append(jobs, entry.Name())
	}
	return jobs
}

// Kill ends a detached run, if it is still going. Await then returns ErrJobLost.
func (l *Local) Kill(job string) {
	if dir, err := l.jobDir(job); err == nil && isRunning(dir) {
		if pid, ok := readNumber(filepath.Join(dir, pidFile)); ok {
			killSession(pid)
		}
	}
}

// Forget removes a finished run's files, whose output is not redacted.
func (l *Local) Forget(job string) error {
	dir, err := l.jobDir(job)
	if err != nil {
		return err
	}
	if isRunning(dir) {
		return fmt.Errorf("the background job %s is still running", job)
	}
	return os.RemoveAll(dir)
}

// prune forgets old jobs that nobody came back for.
func (l *Local) prune() {
	for _, job := range l.Jobs() {
		if info, err := os.Stat(filepath.Join(l.JobsDir, job)); err == nil && time.Since(info.ModTime()) > jobRetention {
			_ = l.Forget(job) // The next job tries again.
		}
	}
}

func (l *Local) jobDir(job string) (string, error) {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	if l.JobsDir == "" {
		return "", errors.New("this machine has no directory for background jobs")
	}
	if job == "" || strings.Trim(job, allowed) != "" {
		return "", fmt.Errorf("%q cannot name a background job: use letters, digits, - and _", job)
	}
	return filepath.Abs(filepath.Join(l.JobsDir, job))
}

func isRunning(dir string) bool {
	_, exited := readNumber(filepath.Join(dir, exitFile))
	return !exited && isAlive(dir)
}

func isAlive(dir string) bool {
	lock, err := os.Open(filepath.Join(dir, lockFile))
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	defer lock.Close()
	return syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil
}

// readNumber accepts only a whole line, since the writer may be half way.
func readNumber(path string) (int, bool) {
	data, _ := os.ReadFile(path)
	line, whole := strings.CutSuffix(string(data), "\n")
	number, err := strconv.Atoi(line)
	return number, whole && err == nil
}
