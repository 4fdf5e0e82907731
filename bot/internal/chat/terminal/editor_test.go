package terminal

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

func testEditor(t *testing.T, h *history) (e *editor, drawn func() string) {
	t.Helper()
	out, err := os.Create(filepath.Join(t.TempDir(), "screen"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { out.Close() })
	e = newEditor(out, h)
	e.resize()
	e.commands = func() []chat.MenuItem { return []chat.MenuItem{{Name: "status"}, {Name: "stop"}} }
	e.setPrompt("> ")
	return e, func() string {
		data, _ := os.ReadFile(out.Name())
		return string(data)
	}
}

func TestEditing(t *testing.T) {
	for input, want := range map[string][]string{
		"bż\x1b[1~a\x1b[4~c\n":                  {"abżc"},
		"one two\x1b[1;5Dand \r":                {"one and two"},
		"a\x1b[15~\xff\x1bz\r":                  {"az"},
		"/sta\t\r/s\t\r/e\t\r":                  {"/status ", "/st", "/exit "},
		"df\ryes\r\x1b[A\r":                     {"df", "yes", "df"},
		"\x1b[200~yes\r\x1b[201~":               nil,
		"see \x1b[200~a\r\tb\x03\r\x1b[201~?\r": {"see a\n\tb\x03?"},
		strings.Repeat("x", 5000) + "\r":        {""},
	} {
		e, _ := testEditor(t, &history{})
		var got []string
		for i := range len(input) { // A byte at a time, as a slow link delivers them.
			for _, key := range e.keys.split(input[i : i+1]) {
				if line, entered, _ := e.press(key); entered {
					got = append(got, line)
				}
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%.40q gave %.80q, want %q", input, got, want)
		}
	}
	e, _ := testEditor(t, &history{})
	if _, _, err := e.press("\x04"); !errors.Is(err, errExit) {
		t.Errorf("Ctrl-D gave %v", err)
	}
}

func TestProgressIsRewrittenOnlyWhileItIsLast(t *testing.T) {
	e, drawn := testEditor(t, &history{})
	v := newView(e, style{})
	progress := func(text string) {
		v.show(post{ID: "p", Message: chat.Message{Purpose: chat.Progress, Blocks: []chat.Block{chat.Code(text)}}})
	}
	progress("one\ntwo")
	progress("one\nthree")
	v.show(post{ID: "r", Message: chat.Say("receipt")})
	progress("one\nthree\nfour")
	before, after, _ := strings.Cut(drawn(), "receipt")
	if !strings.Contains(before, "\x1b[2A") || strings.Contains(after, "A") || strings.Contains(after, "three") || !strings.Contains(after, "four") {
		t.Errorf("drew %q", drawn())
	}
}

func TestHistoryKeepsNoSecret(t *testing.T) {
	path := filepath.Join(t.TempDir(), historyName)
	h := loadHistory(path, func(line string) bool { return strings.Contains(line, "hunter2") })
	for _, line := range []string{"/status", "/status", "password=hunter2", " unsaved", "Yes!", "/3", "why?"} {
		h.Add(line)
	}
	if got := loadHistory(path, nil).lines; !slices.Equal(got, []string{"/status", "why?"}) {
		t.Errorf("saved %q", got)
	}
}

func TestMarkdown(t *testing.T) {
	source := "# Disk\n\n- **/var** is nearly full because of `old` logs\n- see [this](https://example.org)"
	want := "Disk\n\n• /var is nearly full because\n  of `old` logs\n• see this\n  (https://example.org)"
	if got := (style{width: 30}).markdown(source); got != want {
		t.Errorf("got\n%s", got)
	}
	if got := (style{colour: true}).markdown("**a** `b`"); got != "\x1b[1ma\x1b[22m \x1b[36mb\x1b[39m" {
		t.Errorf("got %q", got)
	}
}

func TestNoMessageControlsTheTerminal(t *testing.T) {
	pieces := []string{"\x1b", "[", "2J", "31m", "]52;c;", "\a", "\r", "\b", "\u009b", "\x9b", "\u202e", "&#27;", "&#x9b;", "`", "```\n", "[a](", ")", "\n", "<", ">", "|", "a"}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "text"), "")
		var out strings.Builder
		v := newView(plainScreen{&out, &out}, style{width: 40})
		for _, purpose := range []chat.Purpose{chat.Reply, chat.Card, chat.Progress} {
			v.show(post{ID: string(purpose), Message: chat.Message{
				Purpose: purpose, Buttons: []chat.Button{{Label: text}},
				Blocks: []chat.Block{chat.Text(text), chat.Heading(text), chat.Markdown(text), chat.Code(text), chat.Diff(text)},
			}})
		}
		shown := strings.ToValidUTF8(out.String(), "\x00")
		if strings.ContainsFunc(shown, func(r rune) bool { return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
			t.Fatalf("printed %q", shown)
		}
	})
}
