// Command pipe-plugin-workshop clones, builds and runs projects in containers.
package main

import (
	"github.com/pipe-chatops/pipe/plugins/workshop/internal/workshop"
	"github.com/pipe-chatops/pipe/sdk"
)

func main() { sdk.Serve(workshop.Plugin()) }
