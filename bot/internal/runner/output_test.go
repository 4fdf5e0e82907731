package runner

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestCaptureKeepsBothEndsHoweverItIsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		capture := &Capture{keep: rapid.IntRange(8, 60).Draw(t, "keep")}
		all := ""
		for _, chunk := range rapid.SliceOf(rapid.StringOfN(rapid.RuneFrom([]rune("abcż😀\n")), 0, 200, -1)).Draw(t, "chunks") {
			all += chunk
			fmt.Fprint(capture, chunk)
		}
		o := capture.Output()
		if !strings.HasPrefix(all, o.Head) || !strings.HasSuffix(all, o.Tail) || len(o.Head)+int(o.Omitted)+len(o.Tail) != len(all) ||
			!utf8.ValidString(o.String()) || len(o.Head)+len(o.Tail) > 2*capture.keep || (o.Omitted == 0) != (len(all) <= 2*capture.keep) {
			t.Fatalf("%q became %+v", all, o)
		}
	})
}

func TestFitRedactsBeforeItCuts(t *testing.T) {
	secret := "BEGIN\n" + strings.Repeat("SECRET\n", 400) + "END\n"
	redact := strings.NewReplacer(secret, "[key]\n").Replace
	for name, text := range map[string]string{
		"across the cut":     strings.Repeat("line\n", 90) + secret + strings.Repeat("line\n", 100_000) + secret + "line\n",
		"nothing but secret": strings.Repeat(secret, 100),
		"short of a gap":     strings.Repeat("line\n", 90) + secret + strings.Repeat("line\n", 900),
	} {
		capture := NewCapture(1000)
		fmt.Fprint(capture, text)
		shown, truncated := capture.Output().Fit(1000, redact)
		if !truncated || len(shown) > 1050 {
			t.Errorf("%s: %d bytes, truncated %v", name, len(shown), truncated)
		}
		for line := range strings.Lines(shown) {
			if line != "line\n" && line != "[key]\n" && line != "\n" && !strings.Contains(line, "bytes omitted") {
				t.Errorf("%s: shows %q", name, line)
			}
		}
	}
	if shown, truncated := (Output{Head: secret}).Fit(1000, redact); shown != "[key]\n" || truncated {
		t.Errorf("got %q", shown)
	}
}
