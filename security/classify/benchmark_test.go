package classify

import (
	"strings"
	"testing"
	"time"

	"mvdan.cc/sh/v3/syntax"
)

// BenchmarkCommand reports what judging costs as a multiple of parsing alone.
// The target is remote, so no time goes to looking at files.
func BenchmarkCommand(b *testing.B) {
	for _, label := range []string{"safe", "routine", "confirm"} {
		b.Run(label, func(b *testing.B) {
			all, facts := examples(b, label), Facts{Dir: "/srv/work", Remote: true}
			var parsing, judging time.Duration
			for b.Loop() {
				start := time.Now()
				for _, e := range all {
					_, _ = syntax.NewParser().Parse(strings.NewReader(e.command), "")
				}
				parsed := time.Now()
				for _, e := range all {
					Command(e.command, facts)
				}
				parsing, judging = parsing+parsed.Sub(start), judging+time.Since(parsed)
			}
			b.ReportMetric(float64(judging)/float64(parsing), "parses")
			b.ReportMetric(float64(judging.Nanoseconds())/float64(b.N*len(all)), "ns/op")
		})
	}
}

func BenchmarkHostileCommands(b *testing.B) {
	for name, commands := range map[string][]string{
		"long": {strings.Repeat("a", maxCommandBytes+1)}, "deep": {strings.Repeat("(", maxCommandBytes)}, "explosive": explosive(),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				for _, command := range commands {
					Command(command, Facts{Remote: true})
				}
			}
		})
	}
}
