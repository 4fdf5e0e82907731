package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
	"github.com/pipe-chatops/pipe/security/audit"
)

// Each benchmark takes a fixed number of samples, so run them with -benchtime 1x.

// idleAfter is longer than an unused plugin lives.
const idleAfter = 20 * time.Second

func BenchmarkIdle(b *testing.B) {
	p := start(b)
	time.Sleep(idleAfter)
	b.ReportMetric(treePSS(b, p.PID()), "started-MiB")
	b.ReportMetric(ask(p, "hello").Seconds()*1000, "waking-reply-ms")
	b.ReportMetric(float64(len(p.Model.Last().Raw)), "request-bytes")
	p.Admin.Send("/status")
	p.Admin.Wait("Sandbox")
	time.Sleep(idleAfter)
	b.ReportMetric(treePSS(b, p.PID()), "after-use-MiB")
	b.ReportMetric(mebibytes(b, p.PID(), "smaps_rollup", "Pss_Anon"), "anonymous-MiB")
	b.ReportMetric(0, "ns/op")
}

func BenchmarkStart(b *testing.B) {
	p := start(b)
	reportMedian(b, "first-poll", 31, func(int) time.Duration { return restart(p) })
	reportMedian(b, "empty-data", 11, func(int) time.Duration {
		p.Stop()
		harness.Must(b, os.RemoveAll(p.DataDir))
		return serve(p)
	})
	reportBaseline(b)
}

func BenchmarkReply(b *testing.B) {
	p := start(b)
	reportMedian(b, "reply", 301, func(i int) time.Duration { return ask(p, fmt.Sprint("question ", i)) })
	reportBaseline(b)
}

func BenchmarkThousandConversations(b *testing.B) {
	p := start(b)
	for batch := range int64(20) {
		for i := range int64(50) {
			p.Admin.In(-1 - batch*50 - i).Send("@pipe_test_bot hello")
		}
		for i := range int64(50) {
			p.Admin.In(-1 - batch*50 - i).Wait("re ")
		}
	}
	b.ReportMetric(mebibytes(b, p.PID(), "status", "VmHWM"), "peak-MiB")
	b.ReportMetric(0, "ns/op")
}

func BenchmarkGigabyteOfOutput(b *testing.B) {
	p := start(b)
	flood := func(bytes string) float64 {
		p.Model.On("flood", llmtest.Exec("yes a line of output | head -c "+bytes), llmtest.Do(func(r llmtest.Request) llmtest.Step {
			harness.Contains(b, r.Result(), "a line of output")
			harness.Lacks(b, r.Result(), "FAILED")
			return llmtest.Say("drained " + bytes)
		}))
		p.Admin.Send("flood")
		p.Admin.Wait("drained " + bytes)
		return mebibytes(b, p.PID(), "status", "VmHWM")
	}
	before := flood("100")
	b.ReportMetric(flood("1000000000")-before, "peak-growth-MiB")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkGrowth has 100 turns, 5 changes and 10,000 audit entries for each unit of its scale.
func BenchmarkGrowth(b *testing.B) {
	for _, scale := range []int{1, 10} {
		b.Run(fmt.Sprint(scale, "x"), func(b *testing.B) {
			p := start(b)
			log, err := audit.Open(filepath.Join(p.DataDir, audit.FileName))
			harness.Must(b, err)
			for range 10_000 * scale {
				harness.Must(b, log.Append(audit.Entry{Actor: "telegram:1001", Kind: audit.Safe, What: "df -h", Result: "exit_code=0"}))
			}
			for i := range 100 * scale {
				ask(p, fmt.Sprint("earlier ", i))
			}
			command := func(text, answer string) time.Duration {
				return timed(func() {
					p.Admin.Send(text)
					p.Admin.Wait(answer)
				})
			}
			for i := range 5 * scale {
				command(fmt.Sprint("/run mkdir made", i), "Journal entry")
			}
			reportMedian(b, "first-poll", 11, func(int) time.Duration { return restart(p) })
			reportMedian(b, "reply", 51, func(i int) time.Duration { return ask(p, fmt.Sprint("now ", i)) })
			reportMedian(b, "history", 11, func(int) time.Duration { return command("/history", "exit_code") })
			reportMedian(b, "journal", 11, func(int) time.Duration { return command("/journal", "mkdir made") })
			b.ReportMetric(treePSS(b, p.PID()), "MiB")
		})
	}
}
