// Package bench measures the built daemon, with Telegram, Gemini and every
// plugin enabled, against fakes that answer at once.
package bench

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
)

// Nothing listens on port 1, so a scan that comes due goes nowhere.
const allPlugins = `[plugins.watcher]
[plugins.diagram]
[plugins.workshop]
[plugins.mcp]
[plugins.websearch]
[plugins.patch]
osv_url = "http://127.0.0.1:1"
kev_url = "http://127.0.0.1:1"
`

// start returns a daemon that is past its first start, which fills caches.
func start(b *testing.B) *harness.Pipe {
	p := harness.Start(b, harness.Options{Config: allPlugins})
	p.Model.Handle(func(r llmtest.Request) llmtest.Step { return llmtest.Say("re " + r.Text()) })
	ask(p, "warm")
	restart(p)
	return p
}

// restart returns the time from starting the process to its first poll.
func restart(p *harness.Pipe) time.Duration {
	p.Stop()
	return serve(p)
}

func serve(p *harness.Pipe) time.Duration {
	polled := make(chan time.Time, 1)
	p.Telegram.FailWith(func(method string) chattest.Fault {
		if method == "getUpdates" && len(polled) == 0 {
			polled <- time.Now()
		}
		return chattest.None
	})
	defer p.Telegram.FailWith(nil)
	began := time.Now()
	p.Serve()
	return (<-polled).Sub(began)
}

func ask(p *harness.Pipe, text string) time.Duration {
	return timed(func() {
		p.Admin.Send(text + ".")
		p.Admin.Wait("re " + text + ".")
	})
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

// reportMedian reports the median of a number of samples, in milliseconds.
func reportMedian(b *testing.B, name string, count int, sample func(i int) time.Duration) {
	samples := make([]time.Duration, count)
	for i := range samples {
		samples[i] = sample(i)
	}
	slices.Sort(samples)
	b.ReportMetric(samples[count/2].Seconds()*1000, name+"-ms")
	b.ReportMetric(0, "ns/op")
}

// reportBaseline reports one bare HTTP round trip over loopback.
func reportBaseline(b *testing.B) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }))
	defer server.Close()
	reportMedian(b, "bare-http", 200, func(int) time.Duration {
		return timed(func() {
			response, err := http.Post(server.URL, "text/plain", strings.NewReader("hello"))
			harness.Must(b, err)
			_, err = io.Copy(io.Discard, response.Body)
			harness.Must(b, err)
			harness.Must(b, response.Body.Close())
		})
	})
}

func children(pid int) (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		content, _ := os.ReadFile(list)
		for word := range strings.FieldsSeq(string(content)) {
			child, _ := strconv.Atoi(word)
			pids = append(pids, child)
		}
	}
	return pids
}

// mebibytes reads a figure in kB from one of a process's files in /proc.
func mebibytes(b *testing.B, pid int, file, field string) float64 {
	content, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	harness.Must(b, err)
	_, rest, _ := strings.Cut(string(content), "\n"+field+":")
	var kilobytes float64
	_, err = fmt.Sscan(rest, &kilobytes)
	harness.Must(b, err)
	return kilobytes / 1024
}

// treePSS is the proportional set size of a process and its descendants, in MiB.
func treePSS(b *testing.B, pid int) float64 {
	total := mebibytes(b, pid, "smaps_rollup", "Pss")
	for _, child := range children(pid) {
		total += treePSS(b, child)
	}
	return total
}
