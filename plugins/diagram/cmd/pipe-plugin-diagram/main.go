// Command pipe-plugin-diagram draws the server's map, and flowcharts.
package main

import (
	"github.com/pipe-chatops/pipe/plugins/diagram/internal/diagram"
	"github.com/pipe-chatops/pipe/sdk"
)

func main() { sdk.Serve(diagram.Plugin()) }
