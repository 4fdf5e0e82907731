package agent

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
	"github.com/pipe-chatops/pipe/bot/internal/store"
)

func TestHistorySurvivesASwitchOfProviderMidTurn(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fixture) {
		first, other := f.model, llmtest.Gemini
		if first.Protocol == other {
			other = llmtest.OpenAI
		}
		f.say("go", llmtest.Together(llmtest.Exec("ls"), llmtest.Exec("ask a1")))
		f.use(llmtest.New(t, other))
		f.settle(done("a1", "removed"), llmtest.Exec("df"), llmtest.Say("Done."))
		if f.model.Requests()[0].Contains("private thoughts") {
			t.Error("one provider was given another's reasoning")
		}
		f.use(first)
		messages := f.remembered().Messages
		wantEach(t, append(messages[2].Results, messages[4].Results[0], messages[5].Text), "ran ls", "removed", "ran df", "Done.")
	})
}

func TestOldResultsAndDataAreShortened(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fixture) {
		long := strings.Repeat("x", 5000)
		f.send(Input{Text: "go", Data: []Data{{"log", long}}}, llmtest.Exec(long), llmtest.Say("ok"))
		for later := 1; later <= 3; later++ {
			messages := f.remembered().Messages
			for _, text := range []string{messages[0].Text, messages[2].Results[0]} {
				if short := len(text) < 1100; short != (later > 2) {
					t.Errorf("%d turns later it has %d bytes", later, len(text))
				}
			}
		}
	})
}

func TestHistoryIsTrimmedAtAPersonsMessage(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fixture) {
		for i := range 8 {
			f.say(fmt.Sprint("turn ", i, strings.Repeat(".", 50_000)), llmtest.Exec("ls"), llmtest.Say("ok"))
		}
		request := f.remembered()
		if len(request.Raw) > maxHistoryBytes+12_000 || !strings.HasPrefix(request.Messages[0].Text, "turn 4") {
			t.Errorf("%d bytes, starting at %.10q", len(request.Raw), request.Messages[0].Text)
		}
	})
}

func TestASmallContextShrinksTheHistory(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fixture) {
		f.say(strings.Repeat("old ", 1000), llmtest.Say("ok"))
		f.say("new", llmtest.Fail(llmtest.TooLong), llmtest.Say("ok"))
		if messages := f.model.Last().Messages; len(messages) != 1 {
			t.Errorf("%d messages were sent again", len(messages))
		}
	})
}

func TestNotesAndReset(t *testing.T) {
	f := oneProtocol(t)
	conversation := f.session.actor.Conversation
	f.Note(t.Context(), conversation, "Change 1a2b was undone.")
	f.restart()
	if first, second := f.remembered().Text(), f.remembered().Text(); !strings.Contains(first, "1a2b") || strings.Contains(second, "1a2b") {
		t.Errorf("the note should come once: %q, %q", first, second)
	}
	f.Note(t.Context(), conversation, "Another.")
	if err := f.Reset(t.Context(), conversation); err != nil {
		t.Fatal(err)
	}
	if request := f.remembered(); len(request.Messages) != 1 || request.Contains("Another.") {
		t.Errorf("after a reset: %+v", request.Messages)
	}
}

func TestRetention(t *testing.T) {
	f := oneProtocol(t)
	f.say("ancient", llmtest.Say("ok"))
	f.say("recent", llmtest.Say("ok"))
	at := place{f.session.actor.Conversation.Key(), historySlot}
	h, err := f.load(t.Context(), at)
	if err != nil {
		t.Fatal(err)
	}
	h.Turns[0].Began = time.Now().Add(-week - time.Hour)
	f.store(t.Context(), at, h)
	if request := f.remembered(); request.Contains("ancient") || !request.Contains("recent") {
		t.Errorf("history = %+v", request.Messages)
	}

	if _, err := f.options.DB.Exec(t.Context(), `UPDATE histories SET updated = updated - ?`, week.Seconds()); err != nil {
		t.Fatal(err)
	}
	f.restart()
	var rows int
	if err := f.options.DB.Row(t.Context(), `SELECT count(*) FROM histories`).Scan(&rows); err != nil || rows != 0 {
		t.Errorf("%d idle conversations are left, %v", rows, err)
	}
}

func TestZeroRetentionPurgesAndSavesNothing(t *testing.T) {
	f := oneProtocol(t)
	dir := t.TempDir()
	db, err := store.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	onDisk := func() bool {
		files, _ := filepath.Glob(filepath.Join(dir, "*"))
		for _, file := range files {
			if content, _ := os.ReadFile(file); bytes.Contains(content, []byte("confidential")) {
				return true
			}
		}
		return false
	}
	f.options.DB = db
	f.restart()
	if f.say("confidential one", llmtest.Say("ok")); !onDisk() {
		t.Fatal("the conversation was not saved")
	}
	f.options.Retention = 0
	f.restart()
	f.say("confidential two", llmtest.Say("ok"))
	if request := f.remembered(); onDisk() || request.Contains("confidential one") || !request.Contains("confidential two") {
		t.Errorf("on disk: %v; history: %+v", onDisk(), request.Messages)
	}
}

func TestATurnGoesOnWhenItCannotBeSaved(t *testing.T) {
	f := oneProtocol(t)
	readOnly := func(on bool) {
		if _, err := f.options.DB.Exec(t.Context(), fmt.Sprint("PRAGMA query_only = ", on)); err != nil {
			t.Fatal(err)
		}
	}
	readOnly(true)
	f.say("free some space", llmtest.Exec("ask a1"))
	readOnly(false)
	f.settle(done("a1", "freed"), llmtest.Say("ok"))
	f.restart()
	if !f.remembered().Contains("freed") {
		t.Error("the history was not saved once it could be")
	}
}

func TestMemoryIsBounded(t *testing.T) {
	t.Parallel()
	for size, want := range map[int]int{10: maxHeldConversations, 1 << 20: maxHeldBytes >> 20} {
		s, content := &shelf{}, make([]byte, size)
		for i := range 1500 {
			s.put(t.Context(), place{fmt.Sprint(i), historySlot}, content)
			s.put(t.Context(), place{"busy", historySlot}, content)
		}
		if len(s.held) != want || s.index("busy") < 0 || s.index("1499") < 0 {
			t.Errorf("holding %d conversations of %d bytes, want the latest %d", len(s.held), size, want)
		}
	}
}

func TestADamagedHistorySaysWhatToDo(t *testing.T) {
	f := oneProtocol(t)
	conversation := action.Conversation{Platform: "test", Person: "ada"}
	for _, content := range []string{`{"turns":[`, `{"turns":[{}]}`, `{"waiting":{}}`, `{"turns":[{"messages":[{"role":"results"}]}]}`} {
		f.shelf.put(t.Context(), place{conversation.Key(), historySlot}, []byte(content))
		if _, err := f.Run(t.Context(), f.session, Input{Text: "hi"}, nil); err == nil || !strings.Contains(err.Error(), "/new") {
			t.Errorf("%s: %v", content, err)
		}
	}
}

func TestCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, limit := rapid.StringN(0, 400, -1).Draw(t, "text"), rapid.IntRange(60, 200).Draw(t, "limit")
		got := cut(text, limit)
		if !utf8.ValidString(got) || utf8.RuneCountInString(got) > limit || cut(got, limit) != got {
			t.Fatalf("cut = %q", got)
		}
		if utf8.RuneCountInString(text) <= limit && got != text {
			t.Fatalf("text within the limit became %q", got)
		}
	})
}
