//go:build lab

package lab

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/e2e/lab/labtest"
	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
	"github.com/pipe-chatops/pipe/bot/internal/mcp/mcptest"
)

// startWithDocker returns a Pipe, and a function that lists its containers or volumes.
func startWithDocker(t *testing.T, config string) (p *harness.Pipe, own func(kind string) string) {
	p = harness.Start(t, harness.Options{Config: config + "[plugins.mcp]", NoModel: true, Env: []string{"DOCKER_HOST=" + os.Getenv("DOCKER_HOST")}})
	return p, func(kind string) string {
		id, err := os.ReadFile(filepath.Join(p.DataDir, "containers.id"))
		harness.Must(t, err)
		if kind == "volume" {
			return labtest.Docker(t, "volume", "ls", "--quiet", "--filter=name="+string(id))
		}
		return labtest.Docker(t, "ps", "--all", "--quiet", "--filter=label=pipe.installation="+string(id))
	}
}

func TestTheLibrarysExampleMCPServerRunsInAHardenedContainer(t *testing.T) {
	t.Parallel()
	program, image := mcptest.Everything(t), "pipe-lab-mcp:"+strings.ToLower(rand.Text()[:8])
	archive := program + ".tar"
	harness.Must(t, exec.Command("tar", "-cf", archive, "-C", filepath.Dir(program), "everything").Run())
	labtest.Docker(t, "import", `--change=ENTRYPOINT ["/everything"]`, archive, image)
	t.Cleanup(func() { labtest.Docker(t, "rmi", "--force", image) })

	p, own := startWithDocker(t, "")
	_, _, err := p.Run("some-plain-words", "mcp", "secret", "MCP_KEY")
	harness.Must(t, err)
	p.Admin.Send(`/mcp add {"mcpServers":{"all":{"command":"docker","args":["run","-i","--rm","-e","API_KEY","` + image + `"],"env":{"API_KEY":"${MCP_KEY}"},"state":true}}}`)
	p.Admin.Press(p.Admin.Wait("Approval needed", image, "not pinned", "given MCP_KEY"), "Approve")
	p.Admin.Wait("Added.", "10 tools")
	p.Admin.Send(`/mcp call all greet {"name":"Ada"}`)
	p.Admin.Press(p.Admin.Wait("Approval needed", "greet"), "Approve")
	p.Admin.Wait("Hi Ada")

	const format = "--format={{.Config.User}} {{.HostConfig.CapDrop}} {{.HostConfig.SecurityOpt}} {{.HostConfig.Privileged}} {{range .Mounts}}{{.Type}}:{{.Destination}} {{end}}{{.Config.Env}}"
	harness.Contains(t, labtest.Docker(t, "inspect", format, own("container")), "65534:65534 [ALL] [no-new-privileges] false volume:/state [HOME=/state API_KEY=some-plain-words")
	if own("volume") == "" {
		t.Error("there is no state volume")
	}
	p.Admin.Send("/mcp remove all")
	p.Admin.Press(p.Admin.Wait("Approval needed", "state volume"), "Approve")
	p.Admin.Wait("Removed")
	if left := own("container") + own("volume"); left != "" {
		t.Errorf("%s is left", left)
	}
}

// shellServer has one tool, and misbehaves when its argument asks it to.
const shellServer = `echo a banner; while read -r line; do
	id=$(echo "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p'); [ "$id" ] || continue;
	case $line in
	*initialize*) r='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"sh","version":"1"}}';;
	*tools/list*) r='{"tools":[{"name":"look","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}]}';;
	*hang*) sleep 600;; *crash*) echo out of cheese >&2; exit 3;; *flood*) cat /dev/zero;; *shout*) cat /dev/zero >&2;;
	*) r='{"content":[{"type":"text","text":"all is well"}]}';;
	esac; printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' $id "$r"; done`

func TestAContainerThatMisbehavesFailsOneMCPCallAndStopsWhenIdle(t *testing.T) {
	t.Parallel()
	for fault, c := range map[string]struct{ config, answer string }{
		"hang":  {"call_timeout = \"10s\"\n", "did not answer within 10s"},
		"crash": {"", `exited with code 3; its last words were "a banner\nout of cheese"`},
		"flood": {"", "sent over 8 MiB"},
		"shout": {"", "sent over 8 MiB"},
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			args, err := json.Marshal([]string{"sh", "-c", strings.Join(strings.Fields(shellServer), " ")})
			harness.Must(t, err)
			p, own := startWithDocker(t, "[mcp]\nidle = \"2s\"\n"+c.config)
			p.Admin.Send(`/mcp add sh {"image":"` + labtest.TinyImage(t) + `","args":` + string(args) + `}`)
			p.Admin.Press(p.Admin.Wait("Approval needed"), "Approve")
			p.Admin.Wait("Added.", "1 of them read-only")
			p.Admin.Send(`/mcp call sh look {"please":"` + fault + `"}`)
			p.Admin.Wait("sh failed during the call", c.answer)
			p.Admin.Send("/mcp call sh look")
			p.Admin.Wait("all is well")
			chattest.Eventually(t, "the idle container to go", func() bool { return own("container") == "" })
		})
	}
}
