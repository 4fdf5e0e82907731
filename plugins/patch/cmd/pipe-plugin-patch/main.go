// Command pipe-plugin-patch finds vulnerable packages, patches them and frees disk space.
package main

import (
	"time"

	_ "github.com/pipe-chatops/pipe/plugins/internal/static"
	"github.com/pipe-chatops/pipe/plugins/patch/internal/patch"
	"github.com/pipe-chatops/pipe/sdk"
)

func main() { sdk.Serve(patch.Plugin(time.Now)) }
