package telegram_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
	"github.com/pipe-chatops/pipe/bot/internal/chat/telegram"
	tg "github.com/pipe-chatops/pipe/bot/internal/chat/telegram/telegramtest"
)

type fixture struct {
	*chattest.Handler
	server  *tg.Server
	adapter *telegram.Adapter
	ann     tg.User
}

func prepare(t *testing.T) fixture {
	t.Parallel()
	server := tg.New(t)
	adapter, err := telegram.New(telegram.Config{Token: tg.Token, APIURL: server.URL + "/", People: []string{"1"}, Log: chattest.Log(t)})
	if err != nil {
		t.Fatal(err)
	}
	return fixture{chattest.NewHandler(t, "666"), server, adapter, server.User(1, "Ann")}
}

func start(t *testing.T) fixture {
	f := prepare(t)
	f.Run(f.adapter)
	return f
}

func TestMessageAndMenu(t *testing.T) {
	f := start(t)
	if menu := strings.Join(f.ann.WaitMenu(), " "); menu != "status run" {
		t.Errorf("menu = %q", menu)
	}
	sent := f.ann.Send("is nginx up? 🙂", tg.SentAgo(time.Hour))
	in := f.Next()
	if in.Text != "is nginx up? 🙂" || in.At.Chat != "1" || in.From != (chat.Person{Platform: "telegram", ID: "1", Name: "Ann"}) || time.Since(in.SentAt) < time.Hour {
		t.Errorf("got %+v", in)
	}
	f.server.WaitConfirmed()
	f.server.Redeliver(sent)
	if again := f.Next(); again.Event != in.Event || in.Event == "" {
		t.Errorf("events %q and %q", in.Event, again.Event)
	}
}

func TestUpdateIsConfirmedOnlyAfterItIsHandled(t *testing.T) {
	f := prepare(t)
	f.OnMessage = func() {
		time.Sleep(100 * time.Millisecond) // room for a premature poll
		if f.server.Unconfirmed() != 2 {
			t.Error("confirmed before the handler returned")
		}
	}
	f.server.Deliver(f.ann.Compose("one"), f.ann.Compose("two"))
	f.Run(f.adapter)
	f.Next()
	f.Next()
	f.server.WaitConfirmed()
}

func TestGroupHearsOnlyPeopleWhoAddressIt(t *testing.T) {
	f := start(t)
	ann := f.ann.InTopic(-100, 7)
	ann.Edit(ann.Send("chatter"), "/run edited")
	ann.Send("/status@other_bot")
	ann.Send("/etc/hosts is odd")
	ann.Send("/run forwarded", tg.Forwarded())
	ann.Send("/run anonymous", func(_ *tg.Server, m *tg.Incoming) { m.SenderChat = &m.Chat })
	ann.Send("/run bot", func(_ *tg.Server, m *tg.Incoming) { m.From = &tg.Account{ID: 1, IsBot: true} })
	ann.Send("/run nobody", func(_ *tg.Server, m *tg.Incoming) { m.From = nil })
	ann.Send("/run@Pipe_Test_Bot ls\n-l")
	ann.Send("@pipe_test_bot, why?")
	ann.Send("ask @pipe_test_bot.")
	ann.Send("yes", tg.ReplyTo(chattest.Message{ID: "1", Chat: "-100", Text: "card"}))
	for _, want := range []string{"/run ls\n-l", "why?", "ask @pipe_test_bot.", "yes"} {
		if in := f.Next(); in.Text != want || in.Quoted != "" || in.At != (chat.Address{Platform: "telegram", Chat: "-100", Thread: "7"}) {
			t.Errorf("got %+v, want %q", in, want)
		}
	}
	f.ann.In(-100).Send("/status", func(_ *tg.Server, m *tg.Incoming) { m.Thread = 9 })
	if in := f.Next(); in.At.Thread != "" {
		t.Errorf("a reply chain became topic %q", in.At.Thread)
	}
}

func TestSmartPunctuationIsUndoneInCommandsOnly(t *testing.T) {
	f := start(t)
	for typed, want := range map[string]string{
		"/run journalctl —since “1 hour ago”": `/run journalctl --since "1 hour ago"`,
		`/run grep '“ —x' notes`:              `/run grep '“ —x' notes`,
		"it said “no” —twice":                 "it said “no” —twice",
	} {
		if f.ann.Send(typed); f.Next().Text != want {
			t.Errorf("%q is not read as %q", typed, want)
		}
	}
	f.ann.Send("/run echo “a”", func(_ *tg.Server, m *tg.Incoming) { m.Entities = []tg.Entity{{Type: "code", Offset: 5, Length: 8}} })
	if got := f.Next().Text; got != "/run echo “a”" {
		t.Errorf("code is read as %q", got)
	}
}

func TestOthersWordsAreQuoted(t *testing.T) {
	f := start(t)
	check := func(text, quoted string) {
		t.Helper()
		if in := f.Next(); in.Text != text || in.Quoted != quoted {
			t.Errorf("got %q quoting %q, want %q quoting %q", in.Text, in.Quoted, text, quoted)
		}
	}
	f.server.Deliver(f.ann.Compose("look"), f.ann.Compose("/run a", tg.Forwarded()), f.ann.Compose("yes", tg.Forwarded()))
	check("look", "/run a\n\nyes")
	f.ann.Send("/run b", func(_ *tg.Server, m *tg.Incoming) { m.ViaBot = &tg.Account{ID: 5, IsBot: true} })
	check("", "/run b")
	f.ann.Send("🙂 do this\nwhy?", func(_ *tg.Server, m *tg.Incoming) {
		m.Entities = []tg.Entity{{Type: "blockquote", Offset: 3, Length: 7}}
	})
	check("🙂 \nwhy?", "do this")
	f.ann.Send("explain", tg.ReplyTo(chattest.Message{ID: "1", Chat: "1", Text: "an alert"}))
	check("explain", "an alert")
}

func TestPiecesThatArriveLateAreJoined(t *testing.T) {
	f := prepare(t)
	full := strings.Repeat("x", 4096)
	bob := f.server.User(2, "Bob")
	late := []tg.Update{bob.Compose("", tg.Photo([]byte("second")), tg.Album("a")), f.ann.Compose("/run tail")}
	f.server.Deliver(f.ann.Compose(full), bob.Compose("what is this?", tg.Photo([]byte("first")), tg.Album("a")))
	polls := 0
	f.server.FailWith(func(method string) chattest.Fault {
		if method == "getUpdates" {
			if polls++; polls == 2 {
				f.server.Deliver(late...)
			}
		}
		return chattest.None
	})
	f.OnMessage = func() {
		if f.server.Unconfirmed() != 4 {
			t.Error("a piece was confirmed before the whole was handled")
		}
	}
	f.Run(f.adapter)
	if in := f.Next(); in.Text != full+"/run tail" {
		t.Errorf("the paste has %d bytes", len(in.Text))
	}
	if in := f.Next(); in.Text != "what is this?" || len(in.Attachments) != 2 || string(in.Attachments[1].Data) != "second" {
		t.Errorf("the album is %+v", in)
	}
}

func TestDownloads(t *testing.T) {
	f := start(t)
	f.server.FailNext("download", chattest.Outage)
	f.ann.Send("", tg.Voice([]byte("OggS")))
	if file := f.Next().Attachments[0]; string(file.Data) != "OggS" {
		t.Errorf("after one failure: %+v", file)
	}
	f.ann.Send("", tg.Document("big", bytes.Repeat([]byte("x"), chat.MaxFileSize+1)), func(_ *tg.Server, m *tg.Incoming) { m.Document.Size = 1 })
	if file := f.Next().Attachments[0]; file.Data != nil || !strings.Contains(file.Problem, "10 MB") {
		t.Errorf("a file larger than it claims: %q", file.Problem)
	}
	f.server.FailWith(func(method string) chattest.Fault {
		return map[string]chattest.Fault{"download": chattest.Drop}[method]
	})
	f.ann.Send("", tg.Document("a.log", []byte("x")))
	if problem := f.Next().Attachments[0].Problem; problem == "" || strings.Contains(problem, tg.Token) {
		t.Errorf("problem = %q", problem)
	}
	before := len(f.server.Calls("getFile"))
	f.server.User(666, "Eve").Send("hi", tg.Document("a.log", []byte("x")))
	if in := f.Next(); in.From.ID != "666" || len(f.server.Calls("getFile")) != before {
		t.Error("a stranger's file was fetched")
	}
}

func TestHealth(t *testing.T) {
	f := prepare(t)
	f.server.SetWebhook()
	f.server.FailNext("getUpdates", chattest.Outage, chattest.Drop)
	f.Run(f.adapter)
	f.ann.Send("hello")
	f.Next()
	says := func(text string) func() bool {
		return func() bool { err := f.adapter.Health(); return err != nil && strings.Contains(err.Error(), text) }
	}
	f.server.SetRevoked(true)
	chattest.Eventually(t, "the revoked token shows", says("@BotFather"))
	f.server.SetRevoked(false)
	chattest.Eventually(t, "it is healthy again", func() bool { return f.adapter.Health() == nil })

	second, err := telegram.New(telegram.Config{Token: tg.Token, APIURL: f.server.URL, Log: chattest.Log(t)})
	if err != nil {
		t.Fatal(err)
	}
	chattest.NewHandler(t, "").Run(second)
	chattest.Eventually(t, "the second instance shows", says("second instance"))
}
