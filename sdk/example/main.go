// Command example is a whole Pipe plugin: one tool that restarts a unit if it is down.
package main

import (
	"context"

	"github.com/pipe-chatops/pipe/sdk"
)

type reviveArgs struct {
	Unit string `json:"unit" jsonschema:"the systemd unit, such as nginx"`
}

func revive(ctx context.Context, call *sdk.Call, args reviveArgs) (sdk.Reply, error) {
	state, err := call.Run(ctx, "systemctl is-active -- "+sdk.Quote(args.Unit))
	if err != nil || state.ExitCode == 0 {
		return sdk.Reply{Text: args.Unit + " is running."}, err
	}
	restart := sdk.Action{Command: &sdk.Shell{Script: "systemctl restart -- " + sdk.Quote(args.Unit)}}
	return call.Do(ctx, sdk.One(restart)).Reply(), nil
}

func plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:   "example",
		Grants: sdk.Grants{Actions: []sdk.Kind{sdk.KindCommand}},
		Tools:  []sdk.Tool{sdk.NewTool("revive_unit", "Restart a systemd unit if it is down.", revive)},
	}
}

func main() { sdk.Serve(plugin()) }
