package soak

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
	"github.com/pipe-chatops/pipe/bot/internal/chat/slack/slacktest"
	"github.com/pipe-chatops/pipe/bot/internal/chat/telegram/telegramtest"
)

// What Pipe says about work that a kill, or a shutdown, cut off. Only the
// first names the message.
const (
	killed   = "Pipe stopped while it was working on"
	shutDown = "Pipe is shutting down"
)

// person holds one conversation. Each message carries a tag that its reply repeats.
type person struct {
	*soak
	chattest.View
	number int
	random *rand.Rand
	// send and approve deliver their event twice if asked to.
	send    func(text string, twice bool)
	approve func(card chattest.Message)
	change  int
}

func tagOf(person, message int) string { return fmt.Sprintf("tag-%03d-%02d", person, message) }

func (p *person) onTelegram(user telegramtest.User) {
	p.View = user.View
	p.approve = func(card chattest.Message) { user.Tap(card, "Approve") }
	p.send = func(text string, twice bool) {
		if update := user.Send(text); twice {
			p.telegram.Deliver(update)
		}
	}
}

// onSlack waits for each acknowledgement, since Slack promises no order
// between a repeated event and a later one.
func (p *person) onSlack(user slacktest.User) {
	p.View = user.View
	p.approve = func(card chattest.Message) { p.slack.WaitAck(user.Tap(card, "Approve")) }
	p.send = func(text string, twice bool) {
		sent := user.Send(text)
		if p.slack.WaitAck(sent.Envelope); twice {
			p.slack.Deliver(sent.Envelope)
		}
	}
}

// talk asks questions in bursts, and for one change, which it approves twice.
func (p *person) talk() {
	p.change = p.random.IntN(messagesEach - 1)
	for i := range messagesEach {
		tag, verb := tagOf(p.number, i), "question "
		if i == p.change {
			verb = "change "
		}
		p.send(verb+tag, p.random.IntN(10) == 0)
		p.sent.Add(1)
		if pause := p.random.IntN(4) == 0; !pause && i != p.change && i != messagesEach-1 {
			continue
		}
		reply := p.awaitReply(tag)
		if _, isCard := reply.Button("Approve"); isCard {
			p.approve(reply)
			p.approve(reply)
		}
	}
}

// awaitReply starts its patience afresh at each earlier answer, since a whole
// burst takes long on a busy machine.
func (p *person) awaitReply(tag string) chattest.Message {
	ends := func(m chattest.Message) bool { return isReply(m, tag) || strings.Contains(m.Text, shutDown) }
	for {
		m := p.WaitFor("a reply to "+tag, func(m chattest.Message) bool { return ends(m) || strings.HasPrefix(m.Text, "answer ") })
		if ends(m) {
			return m
		}
	}
}

func isReply(m chattest.Message, tag string) bool {
	starts := func(start string) bool { return strings.HasPrefix(m.Text, start) }
	return strings.Contains(m.Text, tag) && slices.ContainsFunc([]string{"answer ", killed, "Approv", "Cancelled"}, starts)
}

type tally struct{ answered, cutOff, changed int }

// check requires a reply to every message, in order, and the change at most once.
func (p *person) check(total *tally) {
	messages := p.Messages()
	count := func(texts ...string) (n int) {
		for _, m := range messages {
			if !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(m.Text, text) }) {
				n++
			}
		}
		return n
	}
	excuses, previous := count(shutDown), -1
	for i := range messagesEach {
		tag := tagOf(p.number, i)
		at := slices.IndexFunc(messages, func(m chattest.Message) bool { return isReply(m, tag) })
		switch {
		case at < 0 && excuses == 0:
			p.t.Errorf("%s got no reply: %v", tag, messages)
		case at < 0:
			excuses--
		case at < previous:
			p.t.Errorf("%s was answered out of order: %v", tag, messages)
		}
		previous = max(previous, at)
		if count("answer "+tag) > 0 {
			total.answered++
		} else {
			total.cutOff++
		}
	}
	tag := tagOf(p.number, p.change)
	runs := strings.Count(p.pipe.Read("changes"), tag)
	total.changed += runs
	if reported := count("✓ Done", tag) > 0; runs > 1 || reported && runs == 0 || runs == 1 && count("Approved by", tag) == 0 {
		p.t.Errorf("the change %s ran %d times: %v", tag, runs, messages)
	}
}
