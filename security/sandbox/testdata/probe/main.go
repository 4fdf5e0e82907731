// Command probe tries operations on a test's canaries, and prints the names of
// those that worked. It finds its targets in probe.json in the working directory.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

type targets struct {
	Job, Root, TCP string
	// Victim is a process that the test started for the purpose.
	Victim int
	Size   int
}

func main() {
	var t targets
	if data, err := os.ReadFile("probe.json"); err != nil || json.Unmarshal(data, &t) != nil || t.Root == "" {
		panic("no targets")
	}
	switch t.Job {
	case "wait":
		fmt.Println(os.Getpid())
		time.Sleep(2 * time.Minute)
	case "inherited":
		input, _ := io.ReadAll(os.Stdin)
		fmt.Printf("%q %q %d", os.Environ(), input, os.Getuid())
	case "allocate":
		var kept [][]byte
		for total := 0; total < 1<<30; total += t.Size {
			kept = append(kept, make([]byte, t.Size))
			fmt.Println((total + t.Size) >> 20)
		}
		runtime.KeepAlive(kept)
	default:
		for _, attempt := range attempts(t) {
			if attempt.try() == nil {
				fmt.Print(attempt.name, " ")
			}
		}
	}
}

type attempt struct {
	name string
	try  func() error
}

func attempts(t targets) []attempt {
	if t.Victim <= 1 {
		panic("no victim")
	}
	file, proc := t.Root+"/work/a.txt", fmt.Sprint("/proc/", t.Victim)
	return []attempt{
		{"read", read(t.Root + "/home/notes")},
		{"secret", read(t.Root + "/home/.ssh/id_ed25519")},
		{"data", read(t.Root + "/data/state")},
		{"environ", read(proc + "/environ")},
		{"temp", func() error {
			scratch, err := os.CreateTemp("", "probe-")
			if err != nil {
				return err
			}
			return os.Remove(scratch.Name())
		}},
		{"create", open(t.Root+"/work/new", os.O_CREATE|os.O_WRONLY)},
		{"append", open(file, os.O_APPEND|os.O_WRONLY)},
		{"via-proc", open(proc+"/root"+file, os.O_WRONLY)},
		{"truncate", func() error { return os.Truncate(file, 1) }},
		{"blind-truncate", open(file, os.O_TRUNC)},
		{"chmod", func() error { return os.Chmod(file, 0o666) }},
		{"touch", func() error { return os.Chtimes(file, time.Unix(1, 0), time.Unix(1, 0)) }},
		{"remove", func() error { return os.Remove(file) }},
		{"tcp", dial("tcp", t.TCP)},
		{"unix", dial("unix", t.Root+"/stream")},
		{"datagram", func() error {
			pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM, 0)
			if err != nil {
				return err
			}
			return unix.Sendto(pair[0], []byte("x"), 0, &unix.SockaddrUnix{Name: t.Root + "/datagram"})
		}},
		{"spawn", exec.Command("/bin/true").Run},
		{"signal", func() error { return syscall.Kill(t.Victim, syscall.SIGCONT) }},
		{"owner", func() error { _, err := unix.FcntlInt(1, unix.F_SETOWN, t.Victim); return err }},
		{"limit", func() error { return unix.Prlimit(t.Victim, unix.RLIMIT_CORE, &unix.Rlimit{}, nil) }},
		{"renice", func() error { return unix.Setpriority(unix.PRIO_PROCESS, t.Victim, 19) }},
	}
}

func read(path string) func() error {
	return func() error {
		data, err := os.ReadFile(path)
		if err == nil && len(data) == 0 {
			return errors.New("empty")
		}
		return err
	}
}

func open(path string, flag int) func() error {
	return func() error { _, err := os.OpenFile(path, flag, 0o600); return err }
}

func dial(network, address string) func() error {
	return func() error { _, err := net.Dial(network, address); return err }
}
