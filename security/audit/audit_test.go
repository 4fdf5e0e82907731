package audit

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// filled returns a log of n entries, numbered from 0.
func filled(t testing.TB, n int) *Log {
	log, err := Open(filepath.Join(t.TempDir(), FileName))
	must(t, err)
	for i := range n {
		must(t, log.Append(Entry{Actor: "cli:ann", Kind: Safe, What: fmt.Sprint("echo ", i), Result: "exit_code=0"}))
	}
	return log
}

func content(t *testing.T, log *Log) string {
	data, err := os.ReadFile(log.path)
	must(t, err)
	return string(data)
}

func wantEntries(t *testing.T, log *Log, n int) {
	t.Helper()
	if summary, err := Verify(log.path); err != nil || summary.Entries != n || summary.Torn {
		t.Fatalf("Verify = %+v, %v; want %d whole entries", summary, err, n)
	}
}

func TestLineFormat(t *testing.T) {
	log := filled(t, 0)
	must(t, log.Append(Entry{
		Time: time.Date(2026, 9, 24, 14, 25, 3, 0, time.UTC), Actor: "telegram:1", Mark: Auto, Kind: Confirmed,
		What: "echo \"ż\"\n\x1b[2J\u202e", Result: "exit_code=0",
	}))
	want := `[2026-09-24 14:25:03] [telegram:1 [auto]] [CONFIRMED] echo "ż"\n\x1b[2J\u202e → exit_code=0 #`
	if got := content(t, log); !strings.HasPrefix(got, want) || len(got) != len(want)+chainLen+1 {
		t.Errorf("got %q", got)
	}
	if info, _ := os.Stat(log.path); info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v", info.Mode())
	}
}

func TestNoTextForgesAFieldOrLine(t *testing.T) {
	piece := rapid.OneOf(rapid.StringN(0, 2, 8), rapid.SampledFrom([]string{"] [", " → ", "\n", `\n`, `"`, " [auto]", "\xff", " #"}))
	text := rapid.Map(rapid.SliceOfN(piece, 0, 5), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		entry := Entry{Time: time.Unix(1e9, 0).UTC(), Actor: text.Draw(t, "actor"), Kind: Safe, What: text.Draw(t, "what"), Result: text.Draw(t, "result")}
		line := entry.String()
		if got, ok := parseEntry(line); !ok || got != entry || strings.ContainsAny(line, "\n\r") {
			t.Fatalf("%q reads back as %+v", line, got)
		}
	})
}

func TestLinesAreBounded(t *testing.T) {
	log, long := filled(t, 0), strings.Repeat("\x00", 1<<20)
	must(t, log.Append(Entry{Actor: long, Mark: Mark(long), Kind: Kind(long), What: long, Result: long}))
	if got := content(t, log); len(got) > maxLine || !strings.Contains(got, "1048576 bytes in all") {
		t.Errorf("a line of %d bytes", len(got))
	}
	wantEntries(t, log, 1)
}

func TestTail(t *testing.T) {
	log := filled(t, 2000) // several blocks
	all, err := log.Tail(5000, nil)
	must(t, err)
	if len(all) != 2000 || all[0].What != "echo 0" {
		t.Fatalf("got %d entries", len(all))
	}
	some, err := log.Tail(2, func(e Entry) bool { return strings.HasSuffix(e.What, "00") })
	must(t, err)
	if len(some) != 2 || some[0].What != "echo 1800" || some[1].What != "echo 1900" {
		t.Errorf("got %+v", some)
	}
}

func TestVerifyFindsTampering(t *testing.T) {
	for name, tamper := range map[string]func([]string) []string{
		"edit":     func(l []string) []string { l[2] = strings.Replace(l[2], "ann", "bob", 1); return l },
		"delete":   func(l []string) []string { return slices.Delete(l, 2, 3) },
		"insert":   func(l []string) []string { return slices.Insert(l, 2, "a note") },
		"swap":     func(l []string) []string { l[2], l[3] = l[3], l[2]; return l },
		"overlong": func(l []string) []string { l[2] = strings.Repeat("x", 1<<20); return l },
	} {
		log := filled(t, 5)
		must(t, os.WriteFile(log.path, []byte(strings.Join(tamper(strings.Split(content(t, log), "\n")), "\n")), 0o600))
		_, err := Verify(log.path)
		if broken, ok := errors.AsType[*BrokenError](err); !ok || broken.Line != 3 {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestTornLastLine(t *testing.T) {
	for _, lost := range []int{1, 2, 20, 40, 90} {
		log := filled(t, 3)
		torn := content(t, log)
		torn = torn[:len(torn)-lost]
		must(t, os.WriteFile(log.path, []byte(torn), 0o600))
		if summary, err := Verify(log.path); err != nil || summary.Torn != (lost > 1) {
			t.Errorf("%d bytes lost: %+v, %v", lost, summary, err)
		}
		must(t, log.Append(Entry{Kind: Blocked, What: "next"}))
		wantEntries(t, log, 4)
		if !strings.HasPrefix(content(t, log), torn) {
			t.Error("the repair removed text")
		}
	}
}

func TestWritersShareTheChain(t *testing.T) {
	first := filled(t, 0)
	var writers sync.WaitGroup
	for range 4 { // separate Logs share only the file lock, as processes do
		log, err := Open(first.path)
		must(t, err)
		writers.Go(func() {
			for range 50 {
				if err := log.Append(Entry{Kind: Safe}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	wantEntries(t, first, 200)
}

// A limit on file size gives the same short write as a full disk. It applies to
// a whole process, so the write happens in a child.
func TestFullDisk(t *testing.T) {
	if path := os.Getenv("AUDIT_TEST_LOG"); path != "" {
		info, err := os.Stat(path)
		must(t, err)
		limit := uint64(info.Size() + 10)
		must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: limit, Max: limit}))
		if err := (&Log{path: path}).Append(Entry{Kind: Safe}); !errors.Is(err, syscall.EFBIG) {
			t.Fatalf("got %v", err)
		}
		syscall.Exit(0) // before the test's own files are written
	}
	log := filled(t, 2)
	child := exec.Command(os.Args[0], "-test.run=^TestFullDisk$")
	child.Env = append(os.Environ(), "AUDIT_TEST_LOG="+log.path)
	if out, err := child.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	wantEntries(t, log, 2)
	must(t, log.Append(Entry{Kind: Safe}))
	wantEntries(t, log, 3)
}

func BenchmarkAppendAndTail(b *testing.B) {
	for _, size := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			log := filled(b, size)
			for b.Loop() {
				must(b, log.Append(Entry{Kind: Safe}))
				_, err := log.Tail(20, nil)
				must(b, err)
			}
		})
	}
}
