package chats

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
	"github.com/pipe-chatops/pipe/bot/internal/chat/slack"
	"github.com/pipe-chatops/pipe/bot/internal/chat/slack/slacktest"
	"github.com/pipe-chatops/pipe/bot/internal/chat/telegram"
	"github.com/pipe-chatops/pipe/bot/internal/chat/telegram/telegramtest"
	"github.com/pipe-chatops/pipe/bot/internal/chat/terminal"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// sendSamples sends one of each kind of message, and edits the card.
func sendSamples(t *testing.T, adapter chat.Adapter, to chat.Address) {
	chattest.Deliver(t, adapter, to, chat.Message{Blocks: []chat.Block{chat.Markdown(
		"## Disk\n`/var` is **91%** full, see [the docs](https://a.test/?a=1&b=2).\n\n- logs: *12 GB*\n- cache\n\n| Path | Size |\n|---|---|\n| /var/log | 12G |\n\n> quoted <b>text</b>",
	)}})
	chattest.Deliver(t, adapter, to, chat.Message{Blocks: []chat.Block{
		chat.Text("rm *.log and *.gz, @everyone"), chat.Code("<!channel> <http://a.test|bank> </pre> &amp;"), chat.Code("``` \x1b[31mred\x1b[0m\ra"),
	}})
	card := chat.Message{
		Purpose: chat.Card,
		Blocks:  []chat.Block{chat.Heading("Approval needed"), chat.Code("sed -i s/a/b/ f && nginx -t"), chat.Diff("-a\n+b"), chat.Text("Can be undone.")},
		Buttons: []chat.Button{{Label: "Approve", Data: "y:1", Tone: chat.Primary}, {Label: "Deny", Data: "n:1", Tone: chat.Danger}},
	}
	id := chattest.Deliver(t, adapter, to, card)
	card.Blocks[0], card.Buttons = chat.Heading("Approved by Ann"), nil
	if err := adapter.Edit(t.Context(), to, id, adapter.Parts(card)[0]); err != nil {
		t.Error(err)
	}
}

func TestGoldenTelegram(t *testing.T) {
	server := telegramtest.New(t)
	server.User(1, "Ann").InTopic(group, 5)
	adapter, err := telegram.New(telegram.Config{Token: telegramtest.Token, APIURL: server.URL, Log: chattest.Log(t)})
	harness.Must(t, err)
	sendSamples(t, adapter, chat.Address{Chat: fmt.Sprint(group), Thread: "5"})
	compare(t, "telegram", describe(server.Calls("send", "edit")))
}

func TestGoldenSlack(t *testing.T) {
	server := slacktest.New(t)
	adapter, err := slack.New(slack.Config{BotToken: slacktest.BotToken, APIURL: server.URL, Log: chattest.Log(t)})
	harness.Must(t, err)
	sendSamples(t, adapter, chat.Address{Chat: channel, Thread: "1.5"})
	compare(t, "slack", regexp.MustCompile(`\d{10}\.\d{6}`).ReplaceAllString(describe(server.Calls("chat.")), "TS"))
}

// sampler answers any line with the samples.
type sampler struct {
	*chattest.Handler
	send func(to chat.Address)
}

func (s sampler) Message(_ context.Context, in chat.Incoming) {
	go func() {
		s.send(in.At)
		in.Done(chat.State{})
	}()
}

func TestGoldenTerminal(t *testing.T) {
	dir := t.TempDir()
	server, err := terminal.Listen(dir)
	harness.Must(t, err)
	stopped := make(chan error)
	go func() {
		stopped <- server.Run(t.Context(), sampler{chattest.NewHandler(t, ""), func(to chat.Address) { sendSamples(t, server, to) }})
	}()
	t.Cleanup(func() { harness.Must(t, <-stopped); server.Close() })
	client, err := terminal.Dial(dir)
	harness.Must(t, err)
	var screen bytes.Buffer
	harness.Must(t, client.Chat(t.Context(), terminal.Options{In: strings.NewReader("show\n"), Out: &screen}))
	compare(t, "terminal", screen.String())
}

func describe(calls []chattest.Call) string {
	var text strings.Builder
	for _, call := range calls {
		fmt.Fprintln(&text, call.Method)
		for _, name := range slices.Sorted(maps.Keys(call.Params)) {
			var value bytes.Buffer
			if json.Indent(&value, []byte(call.Params[name]), "  ", "  ") != nil {
				fmt.Fprintf(&value, "%q", call.Params[name])
			}
			fmt.Fprintf(&text, "  %s: %s\n", name, &value)
		}
	}
	return text.String()
}

func compare(t *testing.T, platform, got string) {
	t.Helper()
	path := filepath.Join("testdata", platform+".golden")
	if *update {
		harness.Must(t, os.WriteFile(path, []byte(got), 0o644))
	}
	want, err := os.ReadFile(path)
	harness.Must(t, err)
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s differs; if that is meant, run with -update:\n%s", path, diff)
	}
}
