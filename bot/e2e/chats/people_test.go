// Package chats holds Telegram, Slack and the terminal to the same behaviour.
package chats

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
	"github.com/pipe-chatops/pipe/bot/internal/chat/slack/slacktest"
	"github.com/pipe-chatops/pipe/bot/internal/chat/telegram/telegramtest"
)

// person is an admin on some platform.
type person interface {
	// say sends a text, which may be a slash command.
	say(text string)
	attach(name string, data []byte, text string)
	// wait returns the next thing that Pipe says with all the texts in it.
	wait(texts ...string) string
	// card waits for an approval card, and returns its whole text and a way to
	// press its buttons.
	card() (text string, press func(label string))
}

// onEachPlatform runs a test against a daemon of its own for each platform.
func onEachPlatform(t *testing.T, test func(*testing.T, *harness.Pipe, person)) {
	t.Parallel()
	t.Run("telegram", func(t *testing.T) {
		t.Parallel()
		p := harness.Start(t, harness.Options{})
		test(t, p, onTelegram{p.Admin})
	})
	t.Run("slack", func(t *testing.T) {
		t.Parallel()
		slack := harness.NewSlack(t)
		test(t, harness.Start(t, harness.Options{NoTelegram: true, Config: slack.Config()}), onSlack{slack.Admin})
	})
	t.Run("terminal", func(t *testing.T) {
		t.Parallel()
		someone := &atTerminal{t: t, pipe: harness.Start(t, harness.Options{NoTelegram: true})}
		someone.connect()
		test(t, someone.pipe, someone)
	})
}

// wholeCard waits for a card and adds the file that a long one comes with.
func wholeCard(view chattest.View) (chattest.Message, string) {
	view.T.Helper()
	card := view.WaitButton("Approve")
	if strings.Contains(card.Text, "approval.txt") {
		return card, string(view.WaitFile().Data)
	}
	return card, card.Text
}

type onTelegram struct{ telegramtest.User }

func (u onTelegram) say(text string)             { u.Send(text) }
func (u onTelegram) wait(texts ...string) string { u.T.Helper(); return u.Wait(texts...).Text }

func (u onTelegram) attach(name string, data []byte, text string) {
	u.Send(text, telegramtest.Document(name, data))
}

func (u onTelegram) card() (string, func(string)) {
	card, text := wholeCard(u.View)
	return text, func(label string) { u.Tap(card, label) }
}

type onSlack struct{ slacktest.User }

func (u onSlack) wait(texts ...string) string { u.T.Helper(); return u.Wait(texts...).Text }

func (u onSlack) say(text string) {
	if command, ok := strings.CutPrefix(text, "/"); ok {
		u.Slash(command)
	} else {
		u.Send(text)
	}
}

func (u onSlack) attach(name string, data []byte, text string) {
	u.Send(text, slacktest.Upload(name, data))
}

func (u onSlack) card() (string, func(string)) {
	card, text := wholeCard(u.View)
	return text, func(label string) { u.Tap(card, label) }
}

// atTerminal types into a running terminal client.
type atTerminal struct {
	t     *testing.T
	pipe  *harness.Pipe
	input io.Writer

	mu      sync.Mutex
	unread  string
	changed chattest.Signal
}

func (u *atTerminal) connect() {
	ctx, cancel := context.WithCancel(context.Background())
	client := u.pipe.Command(ctx)
	input, err := client.StdinPipe()
	harness.Must(u.t, err)
	output, err := client.StdoutPipe()
	harness.Must(u.t, err)
	client.Stderr, u.input = client.Stdout, input
	harness.Must(u.t, client.Start())
	var reader sync.WaitGroup
	reader.Go(func() {
		for lines := bufio.NewScanner(output); lines.Scan(); u.changed.Fire() {
			u.mu.Lock()
			u.unread += lines.Text() + "\n"
			u.mu.Unlock()
		}
	})
	u.t.Cleanup(func() {
		cancel()
		reader.Wait()
		_ = client.Wait() // it was killed
	})
}

func (u *atTerminal) say(text string) { fmt.Fprintln(u.input, text) }

func (u *atTerminal) attach(name string, data []byte, text string) {
	u.say("/file " + u.pipe.Write(name, string(data)) + " " + text)
}

func (u *atTerminal) wait(texts ...string) (read string) {
	u.t.Helper()
	found := u.changed.Await(func() bool {
		u.mu.Lock()
		defer u.mu.Unlock()
		read = u.unread
		end := 0
		for _, text := range texts {
			at := strings.Index(read, text)
			if at < 0 {
				return false
			}
			end = max(end, at+strings.IndexByte(read[at:], '\n')+1)
		}
		read, u.unread = read[:end], read[end:]
		return true
	})
	if !found {
		u.t.Fatalf("waited in vain for %q in:\n%s", texts, read)
	}
	return read
}

func (u *atTerminal) card() (string, func(string)) {
	text := u.wait("Approval needed", "Deny")
	return text, func(label string) {
		u.say("/" + regexp.MustCompile(`(\d+)\W+` + label).FindStringSubmatch(text[strings.LastIndex(text, "Open for"):])[1])
	}
}
