// Command pipe-plugin-websearch lets Pipe's model search and read the web.
package main

import (
	_ "github.com/pipe-chatops/pipe/plugins/internal/static"
	"github.com/pipe-chatops/pipe/plugins/websearch/internal/websearch"
	"github.com/pipe-chatops/pipe/sdk"
)

func main() { sdk.Serve(websearch.Plugin()) }
