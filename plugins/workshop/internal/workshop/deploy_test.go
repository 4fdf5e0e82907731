package workshop

import (
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/sdktest"
)

// hostWith has one project, app, and answers the commands that start with a key of outputs.
func hostWith(t *testing.T, files, outputs map[string]string) *sdktest.Host {
	host := sdktest.New(t, Plugin())
	host.Queries = map[string]string{
		"workshop":   `{"dir": "/w", "autonomy": true, "images": {"node": "node:test"}, "memory_mb": 64, "cpus": 0.5, "processes": 32}`,
		"containers": `[{"name": "workshop-app", "project": "another"}]`,
		"ports":      `[{"number": 18000}]`,
	}
	outputs["ls -ldn"], outputs["find /w/app/.env"] = "drwxr-xr-x 2 1000 100 4096", ""
	for name, content := range files {
		host.Files["/w/app/"+name] = content
		outputs["find /w/app "] += "/w/app/" + name + "\n"
	}
	host.Other = func(a sdk.Action) (sdk.Result, error) {
		for start, output := range outputs {
			if a.Command != nil && strings.HasPrefix(a.Command.Script, start) {
				return sdk.Result{Output: output}, nil
			}
		}
		return sdk.Result{ExitCode: 1}, nil
	}
	return host
}

func pending(t *testing.T, run *sdktest.Run, steps int) []sdk.Action {
	t.Helper()
	if run.Pending == nil || len(run.Pending.Steps) != steps {
		t.Fatalf("the plan is %+v and the error %v; want %d steps", run.Pending, run.Err, steps)
	}
	return run.Pending.Steps
}

func TestASourceProjectIsInstalledAndThenServedOnAFreePort(t *testing.T) {
	t.Parallel()
	host := hostWith(t, map[string]string{"package.json": `{"scripts": {"start": "$(unwanted)"}}`}, map[string]string{"docker ps": "workshop-stopped 18001\n"})
	steps := pending(t, host.Command("project", "run app"), 2)
	if install := steps[0].Container; install.Image != "node:test" || install.Dir != "/w/app" || install.Command[2] != "npm install" {
		t.Errorf("the first step is %+v", install)
	}
	script := steps[1].Command.Script
	for _, want := range []string{"--publish=127.0.0.1:18002:3000", "--user=1000:100", "--memory=64m --cpus=0.5 --pids-limit=32", "node:test -c 'npm start'"} {
		if !strings.Contains(script, want) || !strings.HasPrefix(script, "docker run ") {
			t.Errorf("want a docker run with %s, got: %s", want, script)
		}
	}
	host.Settings = `{"last_port": 18001}`
	if run := host.Command("project", "run app"); run.Err == nil || !strings.Contains(run.Err.Error(), "Every port") {
		t.Errorf("with no port left: %v", run.Err)
	}
}

func TestEitherSpellingOfComposeIsUsed(t *testing.T) {
	t.Parallel()
	files := map[string]string{"compose.yml": "services: {web: {image: a}}"}
	for _, program := range []string{"docker compose", "docker-compose"} {
		up := pending(t, hostWith(t, files, map[string]string{program + " version": "2"}).Command("project", "run app"), 2)[1]
		for _, script := range []string{up.Command.Script, up.Safeguards.Inverse[0]} {
			if !strings.HasPrefix(script, program+" -p workshop-app -f /w/app/compose.yml ") {
				t.Errorf("with %s: %s", program, script)
			}
		}
	}
	if run := hostWith(t, files, map[string]string{}).Command("project", "run app"); run.Err == nil || !strings.Contains(run.Err.Error(), "Neither") {
		t.Errorf("without Compose: %v", run.Err)
	}
}
