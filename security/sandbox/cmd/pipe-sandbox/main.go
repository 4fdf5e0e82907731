// Command pipe-sandbox runs Pipe's safe commands and plugins under the kernel's
// restrictions. Pipe starts it; it is of no use by hand.
package main

import (
	"os"
	"runtime"

	"github.com/pipe-chatops/pipe/security/sandbox/internal/serve"
)

// An exec from any thread but the main one loses the parent-death signal, and
// only during init is a goroutine sure to be on that thread.
func init() { runtime.LockOSThread() }

func main() { os.Exit(serve.Main(os.Args[1:])) }
