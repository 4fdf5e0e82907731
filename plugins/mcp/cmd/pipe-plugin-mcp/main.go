// Command pipe-plugin-mcp speaks the Model Context Protocol to the servers that Pipe uses.
package main

import (
	_ "github.com/pipe-chatops/pipe/plugins/internal/static"
	"github.com/pipe-chatops/pipe/plugins/mcp/internal/client"
	"github.com/pipe-chatops/pipe/sdk"
)

func main() { sdk.Serve(client.Plugin()) }
