package attachment

import (
	"archive/tar"
	"bytes"
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/llm"
	"github.com/pipe-chatops/pipe/security/audit"
	"github.com/pipe-chatops/pipe/security/policy"
)

func reader(t *testing.T) (Reader, *[]audit.Entry) {
	var entries []audit.Entry
	return Reader{
		Dir:        filepath.Join(t.TempDir(), "uploads"),
		Transcribe: func(_ context.Context, audio llm.Media) (string, error) { return "words in " + audio.MIME, nil },
		Audit:      func(entry audit.Entry) { entries = append(entries, entry) },
	}, &entries
}

func TestTextIsDecoded(t *testing.T) {
	for data, want := range map[string]string{
		"\xef\xbb\xbfżółć \x1b[1m":                 "żółć \x1b[1m",
		"caf\xe9 na\xefve":                         "café naïve",
		"żółć and one bad \xa3":                    "żółć and one bad £",
		"\xff\xfea\x00=\x00|\x01":                  "a=ż",
		"\xfe\xff\x00a\x00=\x01|":                  "a=ż",
		"k\x00e\x00y\x00":                          "key",
		"\x00k\x00e\x00y":                          "key",
		"a\n" + strings.Repeat("\x00", 5000) + "b": "a\nb",
		"ID3 tags, OggS and BM are words":          "ID3 tags, OggS and BM are words",
	} {
		if got, ok := decodeText([]byte(data)); !ok || got != want || audioType([]byte(data), false)+imageType([]byte(data)) != "" {
			t.Errorf("%.40q gives %q, %t", data, got, ok)
		}
	}
}

func TestBinariesAreNotText(t *testing.T) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	if err := w.WriteHeader(&tar.Header{Name: "a.txt"}); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	noise := make([]byte, 200)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, data := range [][]byte{archive.Bytes(), noise, make([]byte, 99), []byte("%PDF-1.4\ntext"), []byte("\x7fELF\x02\x01\x01\x00"), {1, 0, 2, 0, 3, 0}} {
		if _, ok := decodeText(data); ok {
			t.Errorf("%.20q counts as text", data)
		}
	}
}

func TestContentDecidesAndOnlyOwnVoiceSpeaks(t *testing.T) {
	r, _ := reader(t)
	got := r.Read(t.Context(), action.Actor{Role: policy.Viewer}, []chat.Attachment{
		{Name: "a.txt", Data: []byte("\x89PNG\r\n\x1a\n\x00")},
		{Name: "b.png", Data: []byte("text")},
		{Name: "c", Data: []byte("OggS\x00"), Spoken: true},
		{Name: "d", Data: []byte("ID3\x04")},
	})
	if got.Refused > 0 || len(got.Images) != 1 || got.Text != "words in audio/ogg" || got.Data[0].Text != "text" || got.Data[1].Text != "words in audio/mpeg" {
		t.Errorf("got %+v", got)
	}
}

func TestBinaryIsKeptAWeekForAnAdminOnly(t *testing.T) {
	r, entries := reader(t)
	file := []chat.Attachment{{Name: `../..\-.$(x) y.bin`, Data: []byte{0, 1, 2}}}
	if got := r.Read(t.Context(), action.Actor{Role: policy.Viewer}, file); got.Refused != 1 || len(got.Data) > 0 {
		t.Errorf("a viewer got %+v", got)
	}
	if _, err := os.Stat(r.Dir); err == nil {
		t.Error("something was saved for a viewer")
	}
	r.Read(t.Context(), action.Actor{Role: policy.Admin}, slices.Repeat(file, 2))
	old, recent := (*entries)[0].What, (*entries)[1].What
	if info, err := os.Stat(old); err != nil || info.Mode() != 0o600 || filepath.Dir(old) != r.Dir || !strings.HasSuffix(old, "-__x__y.bin") {
		t.Fatalf("%s: %v, %v", old, info, err)
	}
	if err := os.Chtimes(old, time.Time{}, time.Now().Add(-keepFor)); err != nil {
		t.Fatal(err)
	}
	if err := r.Purge(t.Context()); err != nil {
		t.Fatal(err)
	}
	if left, _ := filepath.Glob(r.Dir + "/*"); !slices.Equal(left, []string{recent}) {
		t.Errorf("left: %v", left)
	}
}

func TestLimits(t *testing.T) {
	r, _ := reader(t)
	sized := func(size int) chat.Attachment {
		return chat.Attachment{Data: append([]byte("\xff\xd8\xff"), make([]byte, size-3)...)}
	}
	for want, files := range map[string][]chat.Attachment{
		"10 MB":    {sized(chat.MaxFileSize + 1)},
		"20 MB":    {sized(chat.MaxFileSize), sized(chat.MaxFileSize), sized(3)},
		"10 files": slices.Repeat([]chat.Attachment{sized(3)}, 11),
		"empty":    {{}},
	} {
		if got := r.Read(t.Context(), action.Actor{}, files); got.Refused != 1 || len(got.Images) != len(files)-1 || !strings.Contains(got.Notes[0], want) {
			t.Errorf("want %q, got %q", want, got.Notes)
		}
	}
}
