// Command pipe-plugin-diagram draws the server's map, and flowcharts.
package main

import (
	"github.com/pipe-chatops/pipe/plugins/diagram/internal/diagram"
	_ "github.com/pipe-chatops/pipe/plugins/internal/static"
	"github.com/pipe-chatops/pipe/sdk"
)

func main() { sdk.Serve(diagram.Plugin()) }
