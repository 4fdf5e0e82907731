package chats

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
)

func TestConformance(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, p *harness.Pipe, ann person) {
		for _, chapter := range []func(*testing.T, *harness.Pipe, person){
			aQuestionIsAnswered, outputStaysText, aCardRunsOnceWhenApproved, aCardIsAnsweredByTyping, aLongCardHidesNothing,
			aLogIsRedactedAndTaintsOneTurn, aPictureLastsOneTurn, aBinaryIsKept, aHugeFileIsRefused, aCardSurvivesAKill,
		} {
			chapter(t, p, ann)
		}
	})
}

// tally is a command that asks first, and adds a line to a file each time it runs.
func tally(p *harness.Pipe, file string) string {
	p.Write("tally.sh", `echo "${2:-ran}" >> "$1"`)
	return "bash tally.sh " + file
}

func ranOnce(t *testing.T, p *harness.Pipe, file string) {
	t.Helper()
	if got := p.Read(file); got != "ran\n" {
		t.Errorf("%s holds %q", file, got)
	}
}

func aQuestionIsAnswered(_ *testing.T, p *harness.Pipe, ann person) {
	p.Write("motd", "zażółć 🙂\n")
	p.Model.On("a < b && c", llmtest.Exec("cat motd"), llmtest.Echo())
	ann.say("is a < b && c > d?")
	ann.wait("The tools said", "zażółć 🙂")
}

// The fakes fail the test if this could ping, link or break the markup.
func outputStaysText(t *testing.T, p *harness.Pipe, ann person) {
	const hostile = "<!channel> </pre><a href=\"http://a.test\">bank</a> <http://a.test|bank> [bank](http://a.test) ``` *a* &amp; @all"
	p.Write("access.log", hostile+"\n\x1b]0;title\a end-of-log\n")
	ann.say("/run cat access.log")
	harness.Lacks(t, ann.wait(hostile, "end-of-log"), "\x1b", "\a")
}

func aCardRunsOnceWhenApproved(t *testing.T, p *harness.Pipe, ann person) {
	p.Model.On("count once", llmtest.Exec(tally(p, "once")), llmtest.Say("Counted."))
	ann.say("count once")
	text, press := ann.card()
	harness.Contains(t, text, "bash tally.sh once")
	press("Approve")
	press("Approve")
	press("Deny")
	ann.wait("Approved by")
	ann.wait("Counted.")
	ranOnce(t, p, "once")
}

func aCardIsAnsweredByTyping(t *testing.T, p *harness.Pipe, ann person) {
	ann.say("/run " + tally(p, "denied"))
	ann.card()
	ann.say("no")
	ann.wait("Denied by")
	ann.say("/run " + tally(p, "typed"))
	ann.card()
	ann.say("Yes")
	ann.wait("✓ Done", "typed")
	if ranOnce(t, p, "typed"); p.Exists("denied") {
		t.Error("a denied command ran")
	}
}

func aLongCardHidesNothing(t *testing.T, p *harness.Pipe, ann person) {
	padding := strings.Repeat(" padding", 700)
	p.Model.On("long one", llmtest.Exec(tally(p, "long")+padding+" 'mid\u202edle'"+padding), llmtest.Say("Left alone."))
	ann.say("the long one")
	text, press := ann.card()
	harness.Contains(t, text, `mid\u202edle`)
	if strings.Count(text, "padding") < 1400 {
		t.Error("part of the command is missing")
	}
	press("Deny")
	ann.wait("Left alone.")
}

func aLogIsRedactedAndTaintsOneTurn(t *testing.T, p *harness.Pipe, ann person) {
	log := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune("café opened\nDB_PASSWORD=tr0ub4dor-and-3\n")) {
		log = append(log, byte(unit), byte(unit>>8))
	}
	p.Model.On("make room", llmtest.Exec("mkdir room"), llmtest.Say("That is settled."))
	ann.attach("windows.png", log, "make room")
	_, press := ann.card()
	if !p.Model.Saw("café opened") || p.Model.Saw("tr0ub4dor") {
		t.Error("the log did not reach the model as redacted text")
	}
	press("Deny")
	ann.wait("That is settled.")
	ann.say("make room")
	ann.wait("[auto]", "mkdir room")
	ann.wait("That is settled.")
}

func aPictureLastsOneTurn(t *testing.T, p *harness.Pipe, ann person) {
	hasPicture := func() bool {
		return slices.ContainsFunc(p.Model.Last().Messages, func(m llmtest.Message) bool { return slices.Contains(m.Media, "image/png") })
	}
	p.Model.On("screenshot", llmtest.Say("It is blank."))
	ann.attach("shot.txt", []byte("\x89PNG\r\n\x1a\n\x00\x00"), "see the screenshot")
	ann.wait("It is blank.")
	first := hasPicture()
	ann.say("and that screenshot again?")
	ann.wait("It is blank.")
	if !first || hasPicture() {
		t.Errorf("the model saw the picture: %t, then %t", first, hasPicture())
	}
}

func aBinaryIsKept(t *testing.T, p *harness.Pipe, ann person) {
	const binary = "\x7fELF\x02\x01\x01\x00"
	p.Model.On("core dump", llmtest.Say("I have the path."))
	ann.attach("core", []byte(binary), "a core dump")
	ann.wait("is saved as")
	ann.wait("I have the path.")
	kept, _ := filepath.Glob(filepath.Join(p.DataDir, "uploads", "*core"))
	if len(kept) != 1 {
		t.Fatalf("kept: %v", kept)
	}
	if data, err := os.ReadFile(kept[0]); string(data) != binary || !p.Model.Saw(kept[0]) {
		t.Errorf("kept %q: %v", data, err)
	}
	harness.Contains(t, p.Audit(), "[UPLOAD] "+kept[0])
}

func aHugeFileIsRefused(_ *testing.T, _ *harness.Pipe, ann person) {
	ann.attach("huge.log", make([]byte, 10<<20+1), "no script covers this")
	ann.wait("huge.log", "10 M")
}

func aCardSurvivesAKill(t *testing.T, p *harness.Pipe, ann person) {
	p.Model.On("after the crash", llmtest.Exec(tally(p, "crash")), llmtest.Exec("wc -l crash"), llmtest.Echo())
	ann.say("count after the crash")
	_, press := ann.card()
	p.Kill()
	p.Serve()
	if terminal, ok := ann.(*atTerminal); ok {
		// A new terminal has a clean screen.
		terminal.connect()
		ann.say("/approvals")
		_, press = ann.card()
	}
	press("Approve")
	ann.wait("The tools said", "1 crash")
	ranOnce(t, p, "crash")
}
