// Package serve is the body of pipe-sandbox.
package serve

import (
	"encoding/json"
	"fmt"
	"os"
	"syscall"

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
	fmt.Fprintln(os.Stderr, "pipe-sandbox is started by pipe, to confine reads and plugins. To judge a command, use: pipe check COMMAND")
	return 2
}

func serve() int {
	syscall.CloseOnExec(wire.ChannelFD)
	channel := os.NewFile(wire.ChannelFD, "daemon")
	var request wire.Request
	var report wire.Report
	code := failed
	switch err := json.NewDecoder(channel).Decode(&request); {
	case err != nil:
		report.Failure = "read the request: " + err.Error()
	case request.Version != wire.Version:
		report.Failure = "pipe and pipe-sandbox come from different builds; install both again and restart Pipe"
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
