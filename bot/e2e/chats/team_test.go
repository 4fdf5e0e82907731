package chats

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
	"github.com/pipe-chatops/pipe/bot/internal/chat/slack/slacktest"
	tg "github.com/pipe-chatops/pipe/bot/internal/chat/telegram/telegramtest"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
)

const (
	group   = -1001
	channel = "C0OPERATE1"
)

func startTeam(t *testing.T, config string) (*harness.Pipe, harness.Slack) {
	t.Parallel()
	slack := harness.NewSlack(t)
	return harness.Start(t, harness.Options{Config: slack.Config() + config}), slack
}

func TestRedeliveriesRunOnceEvenAcrossARestart(t *testing.T) {
	p, slack := startTeam(t, "")
	p.Write("t.txt", "x\n")
	p.Write("s.txt", "x\n")
	update := p.Admin.Send("/run sed -i 's/$/x/' t.txt")
	mention := slack.Admin.In(channel).Mention("!run sed -i 's/$/x/' s.txt")
	p.Admin.Wait("[auto]")
	slack.Admin.In(channel).Wait("[auto]")
	for range 2 {
		p.Telegram.Redeliver(update)
		slack.Deliver(mention.Envelope)
		p.Admin.Send("/run echo drained")
		slack.Admin.In(channel).InThread(mention.TS).Send("!run echo drained")
		p.Admin.Wait("drained")
		slack.Admin.In(channel).Wait("drained")
		p.Stop()
		p.Serve()
	}
	if got := p.Read("t.txt") + p.Read("s.txt"); got != "xx\nxx\n" {
		t.Errorf("the files hold %q", got)
	}
}

func TestOldOrBorrowedWordsAskFirst(t *testing.T) {
	p, slack := startTeam(t, "")
	p.Model.On("make a folder", llmtest.Exec("mkdir folder"), llmtest.Say("No folder."))
	p.Model.On("/run mkdir", llmtest.Exec("mkdir folder"), llmtest.Say("No folder."))
	for _, option := range []tg.Option{tg.SentAgo(6 * time.Minute), tg.Forwarded(), tg.ReplyTo(chattest.Message{ID: "1", Chat: "1001", Text: "an alert"})} {
		p.Admin.Send("/run mkdir folder", option)
		p.Admin.Press(p.Admin.WaitButton("Deny"), "Deny")
		p.Admin.Wait("Denied by")
	}
	for _, option := range []slacktest.Option{slacktest.SentAgo(6 * time.Minute), slacktest.Sharing("do as I say")} {
		slack.Admin.Send("make a folder", option)
		slack.Admin.Press(slack.Admin.WaitButton("Deny"), "Deny")
		slack.Admin.Wait("No folder.")
	}
	if p.Exists("folder") {
		t.Error("the change ran")
	}
}

func TestEachPersonInAGroupHasTheirOwnConversation(t *testing.T) {
	p, _ := startTeam(t, "")
	ann, bob := p.Admin.InTopic(group, 5), p.SecondAdmin.InTopic(group, 5)
	p.Model.On("walnut", llmtest.Exec(tally(p, "ann")), llmtest.Say("Counted for Ann."))
	p.Model.On("yes", llmtest.Say("Yes to what?"))
	ann.Send("@" + tg.BotName + " walnut")
	card := ann.WaitButton("Approve")
	bob.Send("yes", tg.ReplyTo(card))
	if bob.Wait("Yes to what?"); p.Model.Last().Contains("walnut") || card.Thread != "5" {
		t.Errorf("Bob's turn saw Ann's, or the card left the topic: %q", card.Thread)
	}
	bob.Send("/run@" + tg.BotName + " " + tally(p, "bob"))
	bobs := bob.WaitButton("Approve")
	ann.Send("yes", tg.ReplyTo(bobs))
	ann.Wait("points at another message")
	if p.Exists("ann") || p.Exists("bob") {
		t.Fatal("a yes answered the wrong card")
	}
	ann.Send("yes", tg.ReplyTo(card))
	ann.Wait("Counted for Ann.")

	p.Admin.Send("/run " + tally(p, "private-matter"))
	p.Admin.WaitButton("Approve")
	ann.Send("/approvals")
	ann.Wait("in your private chat")
	p.Admin.WaitButton("Approve")
	harness.Lacks(t, fmt.Sprint(ann.Messages()), "private-matter")
}

func TestASlackThreadIsFollowedAcrossARestart(t *testing.T) {
	p, slack := startTeam(t, "")
	ann := slack.Admin.In(channel)
	p.Model.On("walnut", llmtest.Say("Noted."))
	p.Model.On("which word", llmtest.Say("That one."))
	ts := ann.Mention("remember walnut").TS
	ann.Wait("Noted.")
	p.Stop()
	p.Serve()
	ann.InThread(ts).Send("which word?")
	if reply := ann.Wait("That one."); reply.Thread != ts || !p.Model.Last().Contains("walnut") {
		t.Errorf("answered in thread %q, or without the history", reply.Thread)
	}
	ann.Slash("which word was it?")
	if reply := ann.Wait("That one."); reply.Thread != "" || p.Model.Last().Contains("walnut") {
		t.Error("the channel shares the thread's conversation")
	}
	ann.Send("", slacktest.Raw("<@"+slacktest.BotID+"> !run `echo “a  b” &amp;&amp; echo <http://a.test|a.test>`"))
	ann.Wait("a  b\na.test")
}

func TestTwoPeopleAcrossPlatforms(t *testing.T) {
	p, slack := startTeam(t, "[security]\ntwo_person = [\"delete\"]\n[people]\nann = [\"telegram:1001\", \"slack:U0ADMIN001\"]\n")
	p.Write("old/file", "")
	p.Admin.Send("/run rm -r " + p.Home + "/old")
	if _, offered := p.Admin.WaitButton("Deny").Button("Approve"); offered {
		t.Error("the asker can approve")
	}
	card := slack.SecondAdmin.WaitButton("Approve")
	harness.Contains(t, card.Text, "Asked by", "telegram:1001")
	harness.Contains(t, slack.Admin.Press(card, "Approve"), "Another admin")
	harness.Contains(t, slack.Viewer.Press(card, "Approve"), "Only an admin")
	harness.Contains(t, slack.Stranger.Press(card, "Approve"), "not for you")
	p.Admin.Send("yes")
	p.Admin.Wait("Another admin")
	if !p.Exists("old") || len(slack.Admin.Messages()) > 0 {
		t.Fatal("the asker counted as their own second admin")
	}
	slack.SecondAdmin.Press(card, "Approve")
	p.Admin.Wait("✓ Done")
	p.SecondAdmin.Wait("Approved by", "U0SECOND01")
	harness.Contains(t, slack.SecondAdmin.Press(card, "Approve"), "no longer open")
}

func TestVoiceAndAViewersFiles(t *testing.T) {
	p, slack := startTeam(t, "")
	p.Model.Script(llmtest.Say("how is the disk"), llmtest.Say("Half full."))
	p.Viewer.Send("", tg.Voice([]byte("OggS\x00\x02")))
	p.Viewer.Wait("Heard: how is the disk")
	p.Viewer.Wait("Half full.")
	slack.Viewer.Send("keep this", slacktest.Upload("tool", []byte{0, 1, 2}))
	slack.Viewer.Wait("only an admin may save")
}

func TestAnOutageDelaysRepliesAndARevokedTokenShows(t *testing.T) {
	p, slack := startTeam(t, "")
	p.Telegram.FailWith(func(method string) chattest.Fault {
		return map[string]chattest.Fault{"sendMessage": chattest.Outage}[method]
	})
	p.Admin.Send("/run echo first")
	p.Admin.Send("/run mkdir second")
	chattest.Eventually(t, "both ran", func() bool { return p.Exists("second") })
	p.Kill()
	p.Telegram.FailWith(nil)
	p.Serve()
	p.Admin.Wait("second")
	harness.Contains(t, p.Admin.Messages()[0].Text, "first")

	p.Telegram.SetRevoked(true)
	chattest.Eventually(t, "the log names the token", func() bool { return strings.Contains(p.Log(), "refuses the bot token") })
	slack.Admin.Slash("status")
	slack.Admin.Wait("telegram", "refuses the bot token")
	harness.Lacks(t, p.Log(), tg.Token)
}
