package slack_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
	"github.com/pipe-chatops/pipe/bot/internal/chat/slack"
	"github.com/pipe-chatops/pipe/bot/internal/chat/slack/slacktest"
	"github.com/pipe-chatops/pipe/bot/internal/store/storetest"
)

type fixture struct {
	*chattest.Handler
	t       *testing.T
	server  *slacktest.Server
	config  slack.Config
	adapter *slack.Adapter
	ann     slacktest.User
}

func prepare(t *testing.T) fixture {
	t.Parallel()
	server := slacktest.New(t)
	f := fixture{Handler: chattest.NewHandler(t, "UEVE"), t: t, server: server, ann: server.User("UANN", "ann"), config: slack.Config{
		BotToken: slacktest.BotToken, AppToken: slacktest.AppToken, APIURL: strings.TrimSuffix(server.URL, "/"), Channels: []string{"COPS"},
		Redact:    strings.NewReplacer("hunter2", "***").Replace,
		IsCommand: func(name string) bool { return name == "run" || name == "help" }, DB: storetest.Open(t), Log: chattest.Log(t),
	}}
	f.adapter = f.another()
	return f
}

func start(t *testing.T) fixture {
	f := prepare(t)
	f.Run(f.adapter)
	return f
}

func (f fixture) another() *slack.Adapter {
	adapter, err := slack.New(f.config)
	if err != nil {
		f.t.Fatal(err)
	}
	return adapter
}

func (f fixture) expect(text, channel, thread string) chat.Incoming {
	f.t.Helper()
	in := f.Next()
	if in.Text != text || in.At != (chat.Address{Platform: "slack", Chat: channel, Thread: thread}) {
		f.t.Errorf("got %q at %v, want %q at %s %s", in.Text, in.At, text, channel, thread)
	}
	return in
}

func TestSlashCommand(t *testing.T) {
	f := start(t)
	if answer := f.server.WaitAck(f.ann.In("COTHER").Slash("run ls")); !strings.Contains(answer, "slack.channels") {
		t.Errorf("outside the allowed channels: %s", answer)
	}
	for typed, want := range map[string]string{"run a && b": "/run a && b", "why is it slow?": "why is it slow?", "": "/help", "/status": "/status"} {
		if answer := f.server.WaitAck(f.ann.In("COPS").Slash(typed)); !strings.Contains(answer, "in_channel") {
			t.Errorf("%q is not shown: %s", typed, answer)
		}
		f.expect(want, "COPS", "")
	}
	if answer := f.server.WaitAck(f.ann.In("COPS").Slash("run login hunter2")); answer != "" {
		t.Errorf("a secret is shown: %s", answer)
	}
	if answer := f.server.WaitAck(f.server.User("UEVE", "eve").In("COPS").Slash("help")); answer != "" {
		t.Errorf("a stranger was told %s", answer)
	}
}

func TestThreads(t *testing.T) {
	f := start(t)
	ops := f.ann.In("COPS")
	ops.Send("chatter")
	ops.Send("!run outside a thread")
	f.ann.In("COTHER").Mention("elsewhere")
	ts := ops.Mention("why?").TS
	if in := f.expect("why?", "COPS", ts); in.From.Name != "ann" || time.Since(in.SentAt).Abs() > time.Minute {
		t.Errorf("got %+v", in)
	}
	bob := f.server.User("UBOB", "bob").In("COPS").InThread(ts)
	bob.Send("just restart it")
	ops.InThread(ts).Send("", slacktest.Raw("<@UBOB> not yet"))
	ops.InThread(ts).Send("and now?")
	f.expect("and now?", "COPS", ts)
	bob.Send("!run uptime")
	f.expect("/run uptime", "COPS", ts)
}

func TestOnlyPeopleCommand(t *testing.T) {
	f := start(t)
	f.ann.Send("!run a", func(_ *slacktest.Server, e *slacktest.Event) { e.BotID = "B1" })
	f.ann.Send("!run b", func(_ *slacktest.Server, e *slacktest.Event) { e.Subtype = "message_changed" })
	f.ann.In("COPS").Mention("!run c", func(_ *slacktest.Server, e *slacktest.Event) { e.Edited = map[string]string{"user": "UANN"} })
	f.server.WaitAck(f.server.Deliver(slacktest.Envelope{Type: "events_api", Payload: []byte(`{"type":"event_callback","event":{"type":"novel"}}`)}))
	f.ann.Send("look", slacktest.Sharing("!run d"), slacktest.Upload("a.log", []byte("line")))
	if in := f.expect("look", "DANN", ""); in.Quoted != "!run d" || string(in.Attachments[0].Data) != "line" {
		t.Errorf("got %+v", in)
	}
}

func TestOnlyWhatSlackWouldNotUsefullyRepeatIsAcknowledgedUnstored(t *testing.T) {
	f := prepare(t)
	release := make(chan struct{})
	defer close(release)
	f.OnMessage = func() { <-release }
	f.Run(f.adapter)
	began := time.Now()
	f.ann.Send("first")
	f.ann.Send("second")
	f.server.WaitAck(f.ann.Send("third", slacktest.Upload("a.log", []byte("line"))).Envelope)
	f.server.WaitAck(f.ann.Slash("help"))
	if waiting := f.server.Unacknowledged(); waiting != 2 {
		t.Errorf("%d requests wait for their acknowledgement, want the two plain messages", waiting)
	}
	if time.Since(began) < time.Second {
		t.Error("acknowledged without giving the handler a chance")
	}
}

func TestReconnectionAndHealth(t *testing.T) {
	f := start(t)
	says := func(adapter *slack.Adapter, text string) {
		t.Helper()
		chattest.Eventually(t, "Health says "+text, func() bool { return strings.Contains(fmt.Sprint(adapter.Health()), text) })
	}
	for _, interrupt := range []func(){f.server.Refresh, f.server.DropConnections, func() {}} {
		f.server.WaitAck(f.ann.Send("hello").Envelope)
		f.expect("hello", "DANN", "")
		interrupt()
	}
	f.server.SetRevoked(slacktest.AppToken, true)
	f.server.DropConnections()
	says(f.adapter, "slack.app_token")
	f.server.SetRevoked(slacktest.AppToken, false)
	says(f.adapter, "<nil>")

	second := f.another()
	f.Run(second)
	says(second, "second instance")

	f.server.SetRevoked(slacktest.BotToken, true)
	_, err := f.adapter.Send(t.Context(), chat.Address{Chat: "DANN"}, chat.Say("x"))
	if _, waits := errors.AsType[*chat.RetryError](err); !waits {
		t.Errorf("a reply would be dropped: %v", err)
	}
	says(f.adapter, "slack.bot_token")
}

func TestCardInAThread(t *testing.T) {
	f := start(t)
	at := chat.Address{Platform: "slack", Chat: "COPS", Thread: "1.5"}
	script := strings.Repeat("echo <!channel> &\n", 900)
	id := chattest.Deliver(t, f.adapter, at, chat.Message{Purpose: chat.Card, Blocks: []chat.Block{chat.Code(script)}, Buttons: []chat.Button{{Label: "Approve", Data: "y"}}})
	ops := f.ann.In("COPS")
	if string(ops.WaitFile().Data) != script+"\n" {
		t.Error("the file is not the whole text")
	}
	if notice := ops.Press(ops.WaitButton("Approve"), "Approve"); notice != "pressed y" || f.NextPress().At != at {
		t.Errorf("notice = %q", notice)
	}
	f.server.FailNext("chat.update", chattest.Throttle)
	if retry, _ := errors.AsType[*chat.RetryError](f.adapter.Edit(t.Context(), at, id, chat.Say("Approved"))); retry == nil || retry.After != time.Second {
		t.Errorf("throttled: %v", retry)
	}
	if err := f.adapter.Edit(t.Context(), at, id, chat.Say("Approved")); err != nil || len(ops.Wait("Approved").Buttons) > 0 {
		t.Errorf("the buttons stayed: %v", err)
	}
}

func TestAnswerGoesToThePersonIfTheBotIsNotInTheChannel(t *testing.T) {
	f := start(t)
	f.server.Leave("COPS")
	f.ann.In("COPS").Slash("help")
	chattest.Deliver(t, f.adapter, f.Next().At, chat.Message{Blocks: []chat.Block{chat.Text("answer")}, Files: []chat.File{{Name: "a.txt"}}})
	f.ann.Wait("Invite it", "answer")
	f.ann.WaitFile()
}

func TestRendering(t *testing.T) {
	adapter := prepare(t).adapter
	for source, want := range map[string]string{
		"**a *b*** ~~c~~ `<d>*`":            "*a* *_b_* ~c~ `&lt;d&gt;*`",
		"un**believ**able my_var 12:30:01":  "unbelievable my_var 12:30:01",
		"[bank](http://a.test) <!channel>.": "bank (http://a.test) &lt;!channel&gt;.",
		"> a\n> b":                          "> a\n> b",
		"**delete** \\*.log and \\*.gz":     "delete *.log and *.gz",
	} {
		if got := adapter.Parts(chat.Message{Blocks: []chat.Block{chat.Markdown(source)}})[0].Plain(); got != want {
			t.Errorf("%q\n got %q\nwant %q", source, got, want)
		}
	}
}

func TestAnyMessageIsAcceptedAndLiteralTextSurvives(t *testing.T) {
	f := prepare(t)
	atoms := rapid.SampledFrom([]string{"a", " ", "\n", "\n\n", "&", "<!here>", "*", "**x** ", "_", "~", "`", "```", "> ", "- ", "[a](b)", "🙂"})
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	channels := 0
	rapid.Check(t, func(r *rapid.T) {
		var message chat.Message
		format := rapid.SampledFrom([]chat.Format{chat.FormatText, chat.FormatCode, chat.FormatMarkdown}).Draw(r, "format")
		for range rapid.IntRange(1, 4).Draw(r, "blocks") {
			text := strings.Repeat(strings.Join(rapid.SliceOfN(atoms, 1, 6).Draw(r, "atoms"), ""), rapid.IntRange(1, 600).Draw(r, "times"))
			message.Blocks = append(message.Blocks, chat.Block{Format: format, Text: text})
		}
		channels++
		channel := fmt.Sprint("C", channels)
		chattest.Deliver(t, f.adapter, chat.Address{Chat: channel}, message)
		var shown string
		for _, m := range f.ann.In(channel).Messages() {
			if shown += m.Text; m.File != nil {
				shown = string(m.File.Data)
			}
		}
		if format != chat.FormatMarkdown && squeeze(shown) != squeeze(message.Plain()) {
			r.Fatalf("text was changed: %.200q", shown)
		}
	})
}
