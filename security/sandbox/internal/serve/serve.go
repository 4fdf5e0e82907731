// Package serve is the body of pipe-sandbox.
package serve

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"syscall"

	"github.com/pipe-chatops/pipe/security/sandbox/internal/confine"
	"github.com/pipe-chatops/pipe/security/sandbox/internal/shell"
	"github.com/pipe-chatops/pipe/security/sandbox/internal/wire"
)

// failed is the exit code when the sandbox itself gives up.
const failed = 126

// Main does the job that args name and returns the exit code. It must run on
// the locked main thread.
func Main(args []string) int {
	if len(args) == 1 && args[0] == wire.Serve {
		return serve()
	}
	if len(args) > 2 && args[0] == wire.Exec {
		return become(args[1], args[2:])
	}
	fmt.Fprintln(os.Stderr, "pipe-sandbox is started by pipe, to confine reads and plugins. To judge a command, use: pipe check COMMAND")
	return 2
}

func serve() int {
	keepDescriptors()
	channel := os.NewFile(wire.ChannelFD, "daemon")
	var request wire.Request
	var report wire.Report
	code := failed
	switch err := json.NewDecoder(channel).Decode(&request); {
	case err != nil:
		report.Failure = "read the request: " + err.Error()
	case request.Version != wire.Version:
		report.Failure = "pipe and pipe-sandbox come from different builds; install both again and restart Pipe"
	case request.Script != nil:
		code, report = shell.Run(whileOpen(channel), *request.Script)
	case request.Plugin != nil:
		report = launch(*request.Plugin)
	default:
		report.Failure = "the request names no job"
	}
	if err := json.NewEncoder(channel).Encode(report); err != nil {
		fmt.Fprintln(os.Stderr, "pipe-sandbox: send the report:", err)
		return failed
	}
	return code
}

// keepDescriptors passes on only the standard streams: not the channel, and
// nothing that the daemon itself inherited.
func keepDescriptors() {
	for fd := wire.ChannelFD; fd <= wire.LauncherFD; fd++ {
		syscall.CloseOnExec(fd)
	}
	entries, _ := os.ReadDir("/dev/fd") // the loop above covers our own
	for _, entry := range entries {
		if fd, _ := strconv.Atoi(entry.Name()); fd > wire.LauncherFD {
			syscall.CloseOnExec(fd)
		}
	}
}

// whileOpen returns a context that ends if the daemon dies or hangs up.
func whileOpen(channel *os.File) context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	go func() { // lasts as long as the process
		defer cancel()
		_, _ = io.Copy(io.Discard, channel)
	}()
	return ctx
}

// become turns this process into one program of a script.
func become(description string, argv []string) int {
	var program confine.Program
	err := json.Unmarshal([]byte(description), &program)
	if err == nil {
		err = program.Exec(argv, os.Environ())
	}
	fmt.Fprintf(os.Stderr, "pipe-sandbox: %s: %v\n", argv[0], err)
	return failed
}
