package router

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
)

const (
	shownSteps = 6
	shownLines = 3
	shownWidth = 120
	// patience is how long a slash command works before it shows progress.
	patience = 2 * time.Second
)

// progress keeps one message up to date with the steps of an exchange.
type progress struct {
	sender chat.Sender
	to     chat.Address
	key    string

	mu       sync.Mutex
	events   []gate.Event
	earlier  int
	timer    *time.Timer
	visible  bool
	finished bool
}

func newProgress(sender chat.Sender, to chat.Address) *progress {
	return &progress{sender: sender, to: to, key: "progress:" + rand.Text()}
}

// reveal shows progress from now on.
func (p *progress) reveal() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.finished {
		p.visible = true
		p.put()
	}
}

func (p *progress) add(event gate.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.finished {
		return
	}
	event.Output = lastLines(event.Output, shownLines)
	i := slices.IndexFunc(p.events, func(e gate.Event) bool { return event.Step != 0 && e.Step == event.Step })
	switch {
	case i >= 0:
		p.events[i] = event
	case len(p.events) == shownSteps:
		p.events, p.earlier = append(slices.Delete(p.events, 0, 1), event), p.earlier+1
	default:
		p.events = append(p.events, event)
	}
	if !p.visible && p.timer == nil {
		p.timer = time.AfterFunc(patience, p.reveal)
	}
	p.put()
}

func (p *progress) finish() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.finished = true
	if p.timer != nil {
		p.timer.Stop()
	}
}

func (p *progress) put() {
	if !p.visible || len(p.events) == 0 {
		return
	}
	message := chat.Message{Purpose: chat.Progress}
	if p.earlier > 0 {
		message.Blocks = append(message.Blocks, chat.Text(fmt.Sprintf("Earlier steps: %d", p.earlier)))
	}
	for _, event := range p.events {
		message.Blocks = append(message.Blocks, eventBlock(event))
	}
	p.sender.Put(p.key, p.to, message)
}

func eventBlock(event gate.Event) chat.Block {
	if event.Step == 0 {
		return chat.Text(action.Shorten(strings.TrimSpace(event.Note), 2*shownWidth))
	}
	mark := "…"
	switch {
	case event.Failed:
		mark = "✗"
	case event.Finished:
		mark = "✓"
	}
	return chat.Code(strings.TrimRight(mark+" "+action.Shorten(oneLine(event.Summary), 2*shownWidth)+"\n"+event.Output, "\n"))
}

// lastLines returns the end of some output, small enough to glance at.
func lastLines(output string, count int) string {
	var lines []string
	for output = strings.TrimRight(output, " \r\n"); output != "" && len(lines) < count; {
		start := strings.LastIndexByte(output, '\n') + 1
		lines = append(lines, action.Shorten(output[start:], shownWidth))
		output = output[:max(start-1, 0)]
	}
	slices.Reverse(lines)
	return strings.Join(lines, "\n")
}
