// Command pipe-plugin-workshop clones, builds and runs projects in containers.
package main

import (
	_ "github.com/pipe-chatops/pipe/plugins/internal/static"
	"github.com/pipe-chatops/pipe/plugins/workshop/internal/workshop"
	"github.com/pipe-chatops/pipe/sdk"
)

func main() { sdk.Serve(workshop.Plugin()) }
