//go:build lab

package lab

import (
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/e2e/lab/labtest"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
)

func TestACronJobIsAddedRemovedAndPutBack(t *testing.T) {
	t.Parallel()
	server := labtest.Start(t, labtest.Options{})
	pipe := server.StartPipe(labtest.PipeOptions{})
	const line = `5 4 * * * date +\%F > /tmp/day`
	manage := func(args string) {
		pipe.Model.Script(llmtest.Call("cron_manage", args), llmtest.Echo())
		pipe.Admin.Send("go ahead")
		pipe.Admin.Press(pipe.Admin.Wait("Approval needed", line), "Approve")
		pipe.Admin.Wait("tools said", "journal entry")
	}
	manage(`{"operation": "add", "user": "shop", "schedule": "5 4 * * *", "command": "date +%F > /tmp/day"}`)
	harness.Contains(t, server.Run("crontab -u shop -l"), line)
	manage(`{"operation": "remove", "user": "shop", "command": "/tmp/day"}`)
	harness.Lacks(t, server.Run("crontab -u shop -l"), line)
	pipe.Admin.Send("/undo")
	pipe.Admin.Press(pipe.Admin.WaitButton("Approve"), "Approve")
	server.Await("crontab -u shop -l | grep -q /tmp/day")
}
