package main

import (
	"testing"

	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/sdktest"
)

func TestRestartsOnlyAUnitThatIsDown(t *testing.T) {
	host := sdktest.New(t, plugin())
	host.Commands["systemctl is-active -- nginx"] = sdk.Result{Output: "active"}
	host.Commands["systemctl is-active -- redis"] = sdk.Result{Output: "failed", ExitCode: 3}
	host.Commands["systemctl restart -- redis"] = sdk.Result{}

	if run := host.Tool("revive_unit", `{"unit": "nginx"}`); run.Text != "nginx is running." || len(run.Plans) != 1 {
		t.Errorf("a running unit: %+v", run)
	}
	if run := host.Tool("revive_unit", `{"unit": "redis"}`); run.Outcome == nil || run.Outcome.Status != sdk.Done {
		t.Errorf("a failed unit: %+v", run)
	}
}
