package telegram_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
	"github.com/pipe-chatops/pipe/bot/internal/chat/telegram"
	tg "github.com/pipe-chatops/pipe/bot/internal/chat/telegram/telegramtest"
)

func to(id string) chat.Address { return chat.Address{Platform: "telegram", Chat: id} }

func blocks(all ...chat.Block) chat.Message { return chat.Message{Blocks: all} }

func TestRendering(t *testing.T) {
	adapter := prepare(t).adapter
	for block, want := range map[chat.Block]string{
		chat.Markdown("# Disk\n**a *b*** ~~c~~ `<d>\\*`"):         "<b>Disk</b>\n\n<b>a </b><b><i>b</i></b> <s>c</s> <code>&lt;d&gt;\\*</code>",
		chat.Markdown("a<br>b &copy; \\*c\\* `&amp;`"):            "a&lt;br&gt;b © *c* <code>&amp;amp;</code>",
		chat.Markdown("[bank](http://a.test) ![](http://b.test)"): "bank (http://a.test)  (http://b.test)",
		chat.Markdown("3. a\n   - b\n4. c"):                       "3. a\n   • b\n4. c",
		chat.Markdown("- a\n  ```sh\n  ls\n  ```\n- b"):           "• a\n<pre><code class=\"language-sh\">ls</code></pre>\n• b",
		chat.Markdown("```\"><b\nx\n```"):                         "<pre>x</pre>",
		chat.Markdown("> a\n> > b"):                               "<blockquote>a\nb</blockquote>",
		chat.Markdown("|a|bb|\n|-|-|\n|ccc|d|"):                   "<pre>a    bb\nccc  d</pre>",
		chat.Text("@admin root@host <b>*x*"):                      "<code>@admin</code> root@host &lt;b&gt;*x*",
		chat.Code("\x1b[31mred\x1b[0m\ta\rb\u202e</pre>\xff"):     "<pre>red a\\x0db\\u202e&lt;/pre&gt;\ufffd</pre>",
	} {
		if got := adapter.Parts(blocks(block))[0].Plain(); got != want {
			t.Errorf("%q\n got %q\nwant %q", block.Text, got, want)
		}
	}
}

func TestAnyMessageIsAcceptedAndLiteralTextSurvives(t *testing.T) {
	f := prepare(t)
	atoms := rapid.SampledFrom([]string{"a", " ", "\n", "\n\n", "&", "<b>", "**", "*x* ", "`", "```", "> ", "- ", "[a](b)", "|-|", "👨‍👩‍👧", "🇵🇱", "@name "})
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	chats := 10
	rapid.Check(t, func(r *rapid.T) {
		message := chat.Message{Purpose: rapid.SampledFrom([]chat.Purpose{chat.Reply, chat.Card, chat.Progress}).Draw(r, "purpose")}
		format := rapid.SampledFrom([]chat.Format{chat.FormatText, chat.FormatCode, chat.FormatMarkdown}).Draw(r, "format")
		for range rapid.IntRange(1, 4).Draw(r, "blocks") {
			text := strings.Repeat(strings.Join(rapid.SliceOfN(atoms, 1, 6).Draw(r, "atoms"), ""), rapid.IntRange(1, 600).Draw(r, "times"))
			message.Blocks = append(message.Blocks, chat.Block{Format: format, Text: text})
		}
		chats++
		chattest.Deliver(t, f.adapter, to(fmt.Sprint(chats)), message)
		var shown string
		for _, m := range f.ann.Transcript.In(fmt.Sprint(chats)) {
			if shown += m.Text; m.File != nil {
				shown = string(m.File.Data)
			}
			if strings.HasPrefix(m.Text, "\u200d") || strings.HasSuffix(m.Text, "\u200d") || strings.HasSuffix(m.Text, "🇵") {
				r.Fatal("an emoji was cut")
			}
		}
		if format != chat.FormatMarkdown && message.Purpose != chat.Progress && squeeze(shown) != squeeze(message.Plain()) {
			r.Fatal("text was lost")
		}
	})
}

func TestLongCardComesAsFileAndKeepsItsButtons(t *testing.T) {
	f := start(t)
	script := "first\n" + strings.Repeat("echo padding\n", 900) + "last"
	card := chat.Message{
		Purpose: chat.Card, Blocks: []chat.Block{chat.Heading("Approve?"), chat.Code(script), chat.Text("Cannot be undone.")},
		Buttons: []chat.Button{{Label: "Approve", Data: "y", Tone: chat.Primary}, {Label: "Deny", Data: "n"}},
	}
	id := chattest.Deliver(t, f.adapter, to("1"), card)
	if file := f.ann.Messages()[0].File; file == nil || !strings.Contains(string(file.Data), script) {
		t.Fatal("the whole text did not come first")
	}
	shown := f.ann.Wait("Approve?", "first", "left out", "last", "Cannot be undone.", "approval.txt")
	if notice := f.ann.Press(shown, "Deny"); notice != "pressed n" || f.NextPress().At != to("1") {
		t.Errorf("notice = %q", notice)
	}
	for range 2 { // the second changes nothing
		if err := f.adapter.Edit(t.Context(), to("1"), id, f.adapter.Parts(chat.Say("Denied"))[0]); err != nil {
			t.Fatal(err)
		}
	}
	if m := f.ann.Wait("Denied"); m.ID != shown.ID || len(m.Buttons) > 0 {
		t.Errorf("after the edit: %s", m)
	}
}

func TestSendFollowsMigrationAndSurvivesADeletedTopic(t *testing.T) {
	f := prepare(t)
	f.server.Migrate(-5, -1001234567890)
	id := chattest.Deliver(t, f.adapter, chat.Address{Chat: "-5", Thread: "3"}, chat.Say("one"))
	if err := f.adapter.Edit(t.Context(), to("-5"), id, chat.Say("two")); err != nil {
		t.Fatal(err)
	}
	f.ann.In(-1001234567890).Wait("two")
}

func TestWhichFailuresAreRetried(t *testing.T) {
	f := prepare(t)
	send := func() (*chat.RetryError, error) {
		_, err := f.adapter.Send(t.Context(), to("1"), chat.Say("x"))
		if err == nil || strings.Contains(err.Error(), tg.Token) {
			t.Fatalf("error = %v", err)
		}
		retry, _ := errors.AsType[*chat.RetryError](err)
		return retry, err
	}
	for fault, after := range map[chattest.Fault]time.Duration{chattest.Throttle: time.Second, chattest.Drop: 0, chattest.Outage: 0} {
		f.server.FailNext("sendMessage", fault)
		if retry, err := send(); retry == nil || retry.After != after {
			t.Errorf("fault %d: %v", fault, err)
		}
	}
	f.ann.Block()
	if retry, _ := send(); retry != nil {
		t.Error("a blocked chat would be retried")
	}
}

func TestMangledTokenIsRefusedWithoutBeingShown(t *testing.T) {
	_, err := telegram.New(telegram.Config{Token: "12:sec\nret", Log: chattest.Log(t)})
	if err == nil || strings.Contains(err.Error(), "12:sec") {
		t.Errorf("error = %v", err)
	}
}
