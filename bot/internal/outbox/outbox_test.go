package outbox

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/store"
	"github.com/pipe-chatops/pipe/bot/internal/store/storetest"
)

// platform makes a part of each file and block, and records what arrives.
type platform struct {
	pace time.Duration

	mu   sync.Mutex
	log  []string
	fail func(text string) error
}

func (p *platform) Platform() string                        { return "test" }
func (p *platform) Run(context.Context, chat.Handler) error { return nil }
func (p *platform) Health() error                           { return nil }
func (p *platform) Pace(chat.Address) time.Duration         { return p.pace }

func (p *platform) Parts(m chat.Message) (parts []chat.Message) {
	for _, file := range m.Files {
		parts = append(parts, chat.Message{Files: []chat.File{file}})
	}
	for _, block := range m.Blocks {
		parts = append(parts, chat.Say(block.Text))
	}
	return parts
}

func (p *platform) Send(_ context.Context, _ chat.Address, part chat.Message) (string, error) {
	if len(part.Files) > 0 {
		return p.record(part.Files[0].Name)
	}
	return p.record(part.Plain())
}

func (p *platform) Edit(_ context.Context, _ chat.Address, id string, part chat.Message) error {
	_, err := p.record(id + "=" + part.Plain())
	return err
}

func (p *platform) record(text string) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.fail != nil {
		if err := p.fail(text); err != nil {
			return "", err
		}
	}
	p.log = append(p.log, text)
	return fmt.Sprint("#", len(p.log)), nil
}

type fixture struct {
	*Outbox
	*platform
	t  *testing.T
	db *store.DB
}

func here() chat.Address { return chat.Address{Platform: "test", Chat: "1"} }

// run gives a test a fake clock, and fails it if a goroutine is left over.
func run(t *testing.T, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{platform: &platform{pace: time.Second}, t: t, db: storetest.Open(t)}
		f.open()
		defer func() { f.Close() }()
		test(t, f)
	})
}

func (f *fixture) open() {
	f.Outbox = New(f.db, slog.New(slog.DiscardHandler))
	if err := f.Add(f.t.Context(), f.platform); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) failing(prefix string, err error) {
	f.platform.mu.Lock()
	defer f.platform.mu.Unlock()
	f.fail = func(text string) error {
		if strings.HasPrefix(text, prefix) {
			return err
		}
		return nil
	}
}

func (f *fixture) flush() []string {
	if err := f.Flush(f.t.Context(), here()); err != nil {
		f.t.Fatal(err)
	}
	synctest.Wait()
	return f.platform.log
}

func (f *fixture) expect(want ...string) {
	f.t.Helper()
	if got := f.flush(); !slices.Equal(got, want) {
		f.t.Errorf("delivered %q, want %q", got, want)
	}
}

func down() error { return &chat.RetryError{Err: errors.New("down")} }

func progress(text string) chat.Message {
	return chat.Message{Purpose: chat.Progress, Blocks: []chat.Block{chat.Text(text)}}
}

func TestOnlyABacklogIsPaced(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		began := time.Now()
		for range 3 * burst {
			f.Post(here(), chat.Say("reply"))
			f.flush()
		}
		if waited := time.Since(began); waited != 0 || len(f.lanes) != 0 {
			t.Errorf("replies waited %v and left %d lanes", waited, len(f.lanes))
		}
		f.Post(here(), chat.Message{Blocks: slices.Repeat([]chat.Block{chat.Text("part")}, burst+5)})
		if f.flush(); time.Since(began).Round(time.Second) != 5*time.Second {
			t.Errorf("a backlog took %v", time.Since(began))
		}
	})
}

func TestRetryWaitsAsAskedAndHoldsUpOnlyItsChat(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		began := time.Now()
		f.failing("a", &chat.RetryError{After: time.Minute})
		f.Post(here(), chat.Say("a"))
		f.Post(here(), chat.Say("b"))
		f.Post(chat.Address{Platform: "test", Chat: "2"}, chat.Say("other"))
		synctest.Wait()
		f.failing("", nil)
		f.expect("other", "a", "b")
		if time.Since(began) < time.Minute {
			t.Errorf("retried after %v", time.Since(began))
		}
	})
}

func TestRestartResumesPartsAndEditsButForgetsProgress(t *testing.T) {
	run(t, func(_ *testing.T, f *fixture) {
		f.Put("card", here(), chat.Say("card"))
		f.failing("b", down())
		f.Post(here(), chat.Message{Blocks: []chat.Block{chat.Text("a"), chat.Text("b")}})
		f.Put("work", here(), progress("working"))
		synctest.Wait()
		f.Close()
		f.Put("card", here(), chat.Say("approved"))
		f.failing("", nil)
		f.open()
		f.expect("card", "a", "b", "#1=approved")
		f.Close()
		f.open()
		f.expect("card", "a", "b", "#1=approved")
	})
}

func TestProgressIsCoalesced(t *testing.T) {
	run(t, func(_ *testing.T, f *fixture) {
		f.Put("quick", here(), progress("working"))
		synctest.Wait()
		f.Put("quick", here(), chat.Say("done"))
		f.expect("done")
		for i := range 6 {
			f.Put("slow", here(), progress(fmt.Sprint(i)))
			time.Sleep(400 * time.Millisecond)
		}
		f.expect("done", "2", "#2=5")
	})
}

func TestDeletedMessageIsPostedAgain(t *testing.T) {
	run(t, func(_ *testing.T, f *fixture) {
		f.failing("#1", errors.New("not found"))
		for _, text := range []string{"a", "b", "c"} {
			f.Put("key", here(), chat.Say(text))
			f.flush()
		}
		f.expect("a", "b", "#2=c")
	})
}

func TestCardNeverArrivesWithoutItsFile(t *testing.T) {
	run(t, func(_ *testing.T, f *fixture) {
		card := chat.Message{Purpose: chat.Card, Blocks: []chat.Block{chat.Text("card")}, Files: []chat.File{{Name: "file"}}}
		f.failing("file", errors.New("no uploads"))
		f.Put("key", here(), card)
		f.expect("An approval card could not be delivered: no uploads")
	})
}

func TestFailingDatabaseDoesNotStopDelivery(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		if _, err := f.db.Exec(t.Context(), "PRAGMA query_only = ON"); err != nil {
			t.Fatal(err)
		}
		f.Put("key", here(), chat.Say("disk full"))
		f.flush()
		f.Put("key", here(), chat.Say("still full"))
		f.expect("disk full", "#1=still full")
	})
}

func TestOverflowDropsTheOldestAndSaysSo(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.failing("", down())
		for i := range maxLaneItems + 3 {
			f.Post(here(), progress(fmt.Sprint(i)))
		}
		f.failing("", nil)
		if got := f.flush(); len(got) != maxLaneItems+1 || !strings.HasPrefix(got[1], "3 messages were dropped") || got[2] != "4" {
			t.Errorf("delivered %d, beginning with %q", len(got), got[:3])
		}
	})
}
