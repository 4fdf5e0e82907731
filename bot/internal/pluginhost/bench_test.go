package pluginhost

import (
	"encoding/json"
	"os/exec"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/sdk/wire"
)

// BenchmarkWarmCall alternates a confined plugin's call that makes one request
// with go-plugin's own ping of an unconfined one, so that both meet the same load.
func BenchmarkWarmCall(b *testing.B) {
	bare := goplugin.NewClient(&goplugin.ClientConfig{
		HandshakeConfig: wire.Handshake(), Plugins: wire.Plugins(nil), Cmd: exec.Command(probeBinary()),
		AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC}, Logger: hclog.NewNullLogger(),
	})
	defer bare.Kill()
	protocol, err := bare.Client()
	must(b, err)
	_, tool := stranger(b)
	mustUse(b, tool, "run", "id")
	args := json.RawMessage(`{"do": "run", "with": "id"}`)

	var pings, calls time.Duration
	for b.Loop() {
		began := time.Now()
		must(b, protocol.Ping())
		pinged := time.Now()
		_, err := tool.Call(b.Context(), action.Call{Session: newSession(), Args: args})
		must(b, err)
		pings, calls = pings+pinged.Sub(began), calls+time.Since(pinged)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(pings.Microseconds())/float64(b.N), "µs/bare")
	b.ReportMetric(float64(calls.Microseconds())/float64(b.N), "µs/call")
	b.ReportMetric(float64(calls)/float64(pings), "ratio")
}
