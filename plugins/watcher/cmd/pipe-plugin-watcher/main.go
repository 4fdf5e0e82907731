// Command pipe-plugin-watcher checks the server, keeps its history and audits it.
package main

import (
	"time"

	_ "github.com/pipe-chatops/pipe/plugins/internal/static"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/watcher"
	"github.com/pipe-chatops/pipe/sdk"
)

func main() { sdk.Serve(watcher.Plugin(time.Now)) }
