package redact

import (
	"bufio"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func copied(t *testing.T, src io.Reader) string {
	t.Helper()
	var out strings.Builder
	if err := New().Copy(&out, src); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestCopyAgreesWithTextHoweverInputArrives(t *testing.T) {
	for _, text := range append(marked, ordinary...) {
		text = "first line\n" + unmarked(text) + "\nlast line\n"
		if got, want := copied(t, iotest.OneByteReader(strings.NewReader(text))), New().Text(text); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

func TestCopyAcrossItsBuffer(t *testing.T) {
	for name, text := range map[string]string{
		"keys":          strings.Repeat("a line\n"+key+"\n", 2*streamBuffer/len(key)),
		"base64":        strings.Repeat(keyLine+"\n", 2*streamBuffer/len(keyLine)),
		"one long line": strings.Repeat(`{"password": "hunter2", "a": 1}, `, streamBuffer/16),
		"a huge secret": "a\nTOKEN=" + strings.Repeat("x", 3*streamBuffer) + "\nafter\n",
	} {
		if copied(t, strings.NewReader(text)) != New().Text(text) {
			t.Errorf("%s: Copy and Text differ", name)
		}
	}
}

func TestCopyPassesLinesOnAtOnce(t *testing.T) {
	src, feed := io.Pipe()
	out, dst := io.Pipe()
	done := make(chan error)
	go func() { done <- New().Copy(dst, src) }()
	if _, err := io.WriteString(feed, "TOKEN=abc\n"); err != nil {
		t.Fatal(err)
	}
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "TOKEN=[REDACTED: token]\n" {
		t.Errorf("got %q", line)
	}
	feed.CloseWithError(io.ErrUnexpectedEOF)
	if err := <-done; err == nil {
		t.Error("a failed read was not reported")
	}
}
