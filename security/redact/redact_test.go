package redact

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

var (
	marker = regexp.MustCompile(`\[REDACTED: [^\]]+\]`)
	hidden = regexp.MustCompile(`(?s)«.*?»`)
)

func checkMarked(t *testing.T, redact func(string) string, text string) {
	t.Helper()
	got := redact(unmarked(text))
	if want := hidden.ReplaceAllString(text, "█"); marker.ReplaceAllString(got, "█") != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestHidesExactlyTheSecret(t *testing.T) {
	r := New()
	for _, text := range marked {
		checkMarked(t, r.Text, text)
		once := r.Text(unmarked(text))
		if twice := r.Text(once); twice != once {
			t.Errorf("a second pass changed %q to %q", once, twice)
		}
		if !r.HoldsSecret(unmarked(text)) || !HasMarker(once) {
			t.Errorf("%q was not reported", text)
		}
	}
}

func TestLeavesOrdinaryTextAlone(t *testing.T) {
	for _, text := range ordinary {
		if got := New().Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestKnownValues(t *testing.T) {
	const secret = `plain "words" & more`
	r := New(secret, "", "x")
	for _, text := range []string{
		"a«" + secret + "»b", "?q=«" + url.QueryEscape(secret) + "»", "«" + base64.StdEncoding.EncodeToString([]byte(secret[:18])) + "»", "x marks",
	} {
		checkMarked(t, r.Text, text)
		checkMarked(t, r.Known, text)
	}
	checkMarked(t, r.Known, "DB_PASSWORD=hunter2")

	var adders sync.WaitGroup
	for i := range 8 {
		adders.Go(func() {
			value := fmt.Sprint("added-later-", i)
			r.Add(value)
			checkMarked(t, r.Text, "«"+value+"»")
		})
	}
	adders.Wait()
}

func TestHoldsSecretSeesThroughEscapes(t *testing.T) {
	r := New("own-value-1")
	for text, want := range map[string]bool{
		"https://h/?q=DB_PASSWORD%3Dhunter2":       true,
		"https://h/?q=100%+%2567hp_" + random:      true,
		"https://h/%6f%77n-value-1":                true,
		"https://h/?q=app+--password+hunter2":      true,
		"https://h/?q=nginx+reset%20password+100%": false,
	} {
		if got := r.HoldsSecret(text); got != want {
			t.Errorf("HoldsSecret(%q) = %v", text, got)
		}
	}
}

func TestCommandNeverHidesWhatRuns(t *testing.T) {
	for _, command := range []string{
		"PGPASSWORD=«hunter2» psql -c 'select 1'", "mysql -p«hunter2» app", "app --password «hunter2»", "echo 'TOKEN=«abc»' >> .env",
		"git clone https://a:«x1»@h/r.git", "curl -H 'Authorization: Bearer «" + random + "»' h", "usermod -p '«$6$salt$" + random + "»' ann",
		"TOKEN=«x»;reboot", "TOKEN=«x»&&reboot", "TOKEN=«x»$(reboot)", "TOKEN=«x»`reboot`", "PASSWORD=«abc» reboot now",
		`sh -c "password='«x»; reboot'"`, "echo password: ; reboot", "A=password: reboot", "env -u --token reboot", "sudo --prompt --token python3",
		"TOKEN=reboot; $TOKEN", "rm -rf -- --token data", "rm -rf password: /etc", "password reboot", "true\nrequirepass reboot", "rm -r a/token=../../etc",
		"echo '" + keyBegin + "'\nreboot\necho '" + keyEnd + "'",
		"cat > k <<EOF\n" + keyBegin + "\n«" + keyLine + "»\n" + keyEnd + "\nEOF",
	} {
		checkMarked(t, New().Command, command)
	}
}

func TestAnyLabelAndSpellingHides(t *testing.T) {
	spellings := []string{"%s=%s", "%s = %s", "%s: %s", `{"%s": "%s"}`, "'%s' => '%s',", "run --%s %s", "run --%s=%s", "/a?%s=%s&b=1", "<%s>%s</x>"}
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`(db_|APP_|smtp-|my\.)?(password|PASSWORD|secret|TOKEN|api_key|apiKey)`).Draw(t, "name")
		value := rapid.StringMatching(`[0-9][A-Za-z0-9!@%^*+_]{8,30}`).Draw(t, "value")
		line := fmt.Sprintf(rapid.SampledFrom(spellings).Draw(t, "spelling"), name, value)
		around := rapid.SampledFrom(ordinary)
		got := New().Text(around.Draw(t, "before") + "\n" + line + "\n" + around.Draw(t, "after"))
		if strings.Contains(got, value) {
			t.Fatalf("%q is left in %q", value, got)
		}
	})
}

func TestHandler(t *testing.T) {
	var out bytes.Buffer
	log := slog.New(New("own-value-1").Handler(slog.NewJSONHandler(&out, nil)))
	log.With("bound", "own-value-1").WithGroup("g").Info("sent own-value-1",
		"err", errors.New("dial a://u:hunter2@h"), "api_key", "hunter2", "raw", []byte("own-value-1"),
		slog.Group("inner", "config", struct{ Password string }{"hunter2"}), "count", 3, "user", "ann")
	got := out.String()
	if strings.Contains(got, "own-value-1") || strings.Contains(got, "hunter2") || !strings.Contains(got, `"count":3,"user":"ann"`) {
		t.Error(got)
	}
}

func FuzzRedact(f *testing.F) {
	for _, text := range append(marked, ordinary...) {
		f.Add(unmarked(text))
	}
	const own = "own-value-1"
	r := New(own)
	f.Fuzz(func(t *testing.T, text string) {
		if got := r.Text(text + own + text); strings.Contains(got, own) {
			t.Errorf("a known value is left in %q", got)
		}
		if r.Text(text) != text && !r.HoldsSecret(text) {
			t.Error("something was hidden but not reported")
		}
		if err := r.Copy(&bytes.Buffer{}, strings.NewReader(text)); err != nil {
			t.Error(err)
		}
		if card := r.Command(text); !strings.Contains(text, "REDACTED") && shellSyntax(marker.ReplaceAllString(card, "")) != shellSyntax(text) {
			t.Errorf("the card %q hides shell syntax", card)
		}
	})
}

func shellSyntax(text string) string {
	var kept []byte
	for i := range len(text) {
		if oneOf(text[i], " \t\n;&|<>(){}`'\"\\*?~") {
			kept = append(kept, text[i])
		}
	}
	return string(kept)
}

const logSample = `May  1 10:00:01 web sshd[812]: Failed password for invalid user admin from 203.0.113.9 port 4022 ssh2
203.0.113.9 - - [01/May/2026:10:00:00 +0000] "GET /api/v1/items?page=2&token=abc123 HTTP/1.1" 200 512 "https://example.com/" "Mozilla/5.0 (X11; Linux x86_64)"
{"level":"info","ts":"2026-05-01T10:00:02Z","msg":"request served","path":"/checkout","duration_ms":12,"trace":"3f786850e387550fdab836ed7e6dc881"}
2026-05-01 10:00:03 status installed libssl3:amd64 3.0.15-1~deb12u1
`

// BenchmarkText includes texts made to provoke rescanning. Each must run at the
// same speed at both sizes.
func BenchmarkText(b *testing.B) {
	r := New(random, "own-value-1", "own-value-2")
	for _, unit := range []string{
		logSample, "a", "password=", "password: a ", `token="`, "a://b:c/", "$6$", "eyJ.", "sk-", keyBegin, keyEnd, "cookie:", "name: token ",
		"curl -u", "a@tcp(", "authorization:", "token a", "(token'", "hooks.slack.com/services/", "<token>", "token: | ", "token:a,",
	} {
		for _, size := range []int{1 << 16, 1 << 20} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprintf("%.12s/%d", strings.NewReplacer(logSample, "log", "/", "_").Replace(unit), size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					r.Text(text)
				}
			})
		}
	}
}
