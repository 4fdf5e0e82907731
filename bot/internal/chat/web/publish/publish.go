// Package publish puts the web page on the internet.
//
// One file in the data directory says whether and how. It changes only
// through the gate, and a Publisher follows it. Without it nothing runs.
package publish

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/config"
	"github.com/pipe-chatops/pipe/bot/internal/runner/docker"
)

const (
	firstRetry = 2 * time.Second
	// slowestRetry stays within what certificate authorities allow for failures.
	slowestRetry = 20 * time.Minute
)

// ErrNoDaemon means that this process serves only its own terminal.
var ErrNoDaemon = errors.New("The page needs the daemon, and this Pipe only serves one terminal chat. Leave the chat and start `pipe serve`.")

// Door is one way in to the page.
type Door struct {
	// Host is the public name, which is always reached by HTTPS. It is empty
	// for the door on this machine.
	Host string
	// Client returns where a request came from, as far as the door can tell.
	Client func(*http.Request) netip.Addr
}

// Config holds a Publisher's surroundings. All are required.
type Config struct {
	Settings config.Web
	Host     config.Host
	DataDir  string
	Observe  bool
	Launcher *docker.Launcher
	Handler  func(Door) http.Handler
	// Moved is told a tunnel's address when nobody has just asked for it.
	Moved func(ctx context.Context, url string)
	Log   *slog.Logger
}

// State is how publishing is going. With neither URL nor Err, it is starting.
type State struct {
	Plan Plan
	URL  string
	Err  error
}

// Publisher keeps the page published as the file says.
type Publisher struct {
	Config

	// switching is held while one run replaces another.
	switching sync.Mutex
	mu        sync.Mutex
	ctx       context.Context
	current   *run
}

// run is one plan in force.
type run struct {
	stop func()
	// settled is closed once the first attempt has worked or failed.
	settled chan struct{}
	settle  func()
	// state is guarded by Publisher.mu.
	state State
}

// Start publishes the page if it was on, until ctx ends or Close is called.
func (p *Publisher) Start(ctx context.Context) {
	p.mu.Lock()
	p.ctx = ctx
	p.mu.Unlock()
	p.follow(false, true)
}

// Sync follows a change to the file, if there was one.
func (p *Publisher) Sync() { p.follow(false, false) }

// Retry starts the plan in force afresh.
func (p *Publisher) Retry() { p.follow(true, false) }

// Close waits until all has stopped.
func (p *Publisher) Close() {
	p.switching.Lock()
	defer p.switching.Unlock()
	p.end()
}

// State returns the present state.
func (p *Publisher) State() State {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current == nil {
		return State{}
	}
	return p.current.state
}

// Await returns the state once the start has worked or failed, or ctx has ended.
func (p *Publisher) Await(ctx context.Context) State {
	p.mu.Lock()
	current := p.current
	p.mu.Unlock()
	if current != nil {
		select {
		case <-current.settled:
		case <-ctx.Done():
		}
	}
	return p.State()
}

func (p *Publisher) started() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ctx != nil && p.ctx.Err() == nil
}

func (p *Publisher) follow(again, unasked bool) {
	p.switching.Lock()
	defer p.switching.Unlock()
	plan, err := p.read()
	if err != nil {
		p.Log.Error(err.Error())
	}
	if !p.started() || (plan == p.State().Plan && !again) {
		return
	}
	if p.end(); plan == (Plan{}) {
		return
	}
	var worker sync.WaitGroup
	p.mu.Lock()
	defer p.mu.Unlock()
	ctx, cancel := context.WithCancel(p.ctx)
	r := &run{state: State{Plan: plan}, settled: make(chan struct{}), stop: func() { cancel(); worker.Wait() }}
	r.settle, p.current = sync.OnceFunc(func() { close(r.settled) }), r
	worker.Go(func() { p.keepUp(ctx, r, plan, unasked) })
}

func (p *Publisher) end() {
	p.mu.Lock()
	current := p.current
	p.current = nil
	p.mu.Unlock()
	if current != nil {
		current.stop()
	}
}

// keepUp opens the way again whenever it fails, until ctx ends.
func (p *Publisher) keepUp(ctx context.Context, r *run, plan Plan, unasked bool) {
	defer r.settle()
	report := func(url string, err error) {
		p.mu.Lock()
		defer p.mu.Unlock()
		r.state.URL, r.state.Err = url, err
		r.settle()
	}
	if p.Observe {
		report("", errObserve)
		return
	}
	for delay := firstRetry; ; delay, unasked = min(4*delay, slowestRetry), true {
		began := time.Now()
		err := p.open(ctx, plan, func(host string) {
			url := "https://" + host
			p.Log.Info("the web page is on the internet", "way", plan.Way, "url", url)
			if report(url, nil); unasked && plan.Way == Tunnel {
				p.Moved(ctx, url)
			}
		})
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) > slowestRetry {
			delay = firstRetry
		}
		if errors.Is(err, errNoCertificate) {
			delay = slowestRetry
		}
		p.Log.Error("the web page cannot be published", "way", plan.Way, "error", err, "retry_in", delay)
		report("", fmt.Errorf("%w\nPipe keeps trying; /web off ends that.", err))
		if !chat.Sleep(ctx, delay) {
			return
		}
	}
}
