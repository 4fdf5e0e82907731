// Package soak drives one daemon through many conversations while its
// connections drop, its calls are throttled and it is restarted and killed.
package soak

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
	"github.com/pipe-chatops/pipe/bot/internal/chat/slack/slacktest"
	"github.com/pipe-chatops/pipe/bot/internal/chat/telegram/telegramtest"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
)

// The seed fixes each conversation's script and the sequence of faults. How
// they interleave is up to the scheduler.
var seed = flag.Uint64("seed", 1, "the soak's seed")

const (
	conversations = 200
	messagesEach  = 25
	restarts      = 4

	// finishing allows for the goroutines that are still returning from the
	// last replies. A leak for each conversation or message is far larger.
	finishing = 10
	// mostPooled is two goroutines for each connection that three clients may keep.
	mostPooled = 80
)

type soak struct {
	t        *testing.T
	pipe     *harness.Pipe
	telegram *telegramtest.Server
	slack    *slacktest.Server
	people   []*person
	sent     atomic.Int64
	faults   atomic.Int64
}

func TestSoak(t *testing.T) {
	s := newSoak(t)
	s.pipe.Serve()
	baseline, _ := s.goroutines(s.people[:2], "before")
	s.pipe.Serve()
	s.telegram.FailWith(s.faulty(1))
	s.slack.FailWith(s.faulty(2))

	var talking sync.WaitGroup
	defer talking.Wait()
	for _, p := range s.people {
		talking.Go(p.talk)
	}
	// The last run gets a fair share of the messages, since it is the one that
	// is searched for leaks.
	const steps = 3 * (restarts + 1)
	for step := 1; step < steps && !t.Failed(); step++ {
		for s.sent.Load() < int64(step*conversations*messagesEach/steps) && !t.Failed() {
			time.Sleep(5 * time.Millisecond)
		}
		switch step % 6 {
		case 3:
			s.pipe.Stop()
			s.pipe.Serve()
		case 0:
			s.pipe.Kill()
			s.pipe.Serve()
		case 1, 4:
			s.slack.DropConnections()
		default:
			s.slack.Refresh()
		}
	}
	talking.Wait()
	s.telegram.FailWith(nil)
	s.slack.FailWith(nil)
	if t.Failed() {
		return
	}

	if count, stacks := s.goroutines(s.people, "after"); count > baseline+finishing || baseline == 0 {
		t.Errorf("%d goroutines, against %d at the start:\n%s", count, baseline, stacks)
	}
	var total tally
	for _, p := range s.people {
		p.check(&total)
	}
	t.Logf("seed %d: %d messages, %d faults; %+v", *seed, s.sent.Load(), s.faults.Load(), total)
	if total.answered < conversations*messagesEach/2 || total.changed < conversations/2 || s.faults.Load() == 0 {
		t.Error("too little happened for the soak to show anything")
	}
}

func newSoak(t *testing.T) *soak {
	s := &soak{t: t, telegram: telegramtest.New(t), slack: slacktest.New(t)}
	var telegramIDs, slackIDs []string
	for n := range conversations {
		p := &person{soak: s, number: n, random: rand.New(rand.NewPCG(*seed, uint64(100+n)))}
		if n%2 == 0 {
			telegramIDs = append(telegramIDs, fmt.Sprint(1000+n))
			p.onTelegram(s.telegram.User(int64(1000+n), "Someone"))
		} else {
			id := fmt.Sprintf("U%09d", n)
			slackIDs = append(slackIDs, `"`+id+`"`)
			p.onSlack(s.slack.User(id, "someone"))
		}
		s.people = append(s.people, p)
	}
	model := llmtest.New(t, llmtest.OpenAI)
	model.Handle(func(request llmtest.Request) llmtest.Step {
		text := request.Text()
		tag := text[strings.LastIndex(text, "tag-"):][:len(tagOf(0, 0))]
		if strings.Contains(text, "change "+tag) && request.Step() == 0 {
			return llmtest.Exec("bash tally.sh " + tag)
		}
		return llmtest.Say("answer " + tag)
	})
	s.pipe = harness.New(t, harness.Options{Model: model, NoTelegram: true, Config: fmt.Sprintf(
		"[telegram]\ntoken = %q\napi_url = %q\nadmins = [%s]\n[slack]\nbot_token = %q\napp_token = %q\napi_url = %q\nadmins = [%s]\n",
		telegramtest.Token, s.telegram.URL, strings.Join(telegramIDs, ","),
		slacktest.BotToken, slacktest.AppToken, s.slack.URL, strings.Join(slackIDs, ","))})
	s.pipe.Write("tally.sh", `echo "$1" >> changes`)
	s.pipe.Write("changes", "")
	return s
}

// faulty fails one call in fifty.
func (s *soak) faulty(stream uint64) func(string) chattest.Fault {
	random := rand.New(rand.NewPCG(*seed, stream))
	kinds := []chattest.Fault{chattest.Throttle, chattest.Drop, chattest.Drop, chattest.DropReply, chattest.Outage}
	return func(string) chattest.Fault {
		if random.IntN(50) > 0 {
			return chattest.None
		}
		s.faults.Add(1)
		return kinds[random.IntN(len(kinds))]
	}
}

// goroutines lets every chat come to rest, ends the daemon, and counts its
// goroutines apart from the runtime's and those of pooled connections.
func (s *soak) goroutines(people []*person, round string) (count int, stacks string) {
	for _, p := range people {
		p.send("/"+round, false)
	}
	for _, p := range people {
		p.Wait("There is no /" + round)
	}
	stacks = s.pipe.Stacks()
	pooled := strings.Count(stacks, "created by net/http.")
	if pooled > mostPooled {
		s.t.Errorf("%d goroutines serve HTTP connections", pooled)
	}
	count = strings.Count(stacks, "created by ") - strings.Count(stacks, "created by runtime.") - pooled
	s.t.Logf("goroutines %s: %d, and %d for connections", round, count, pooled)
	return count, stacks
}
