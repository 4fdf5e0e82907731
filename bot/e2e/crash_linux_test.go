package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
	"github.com/pipe-chatops/pipe/fuse"
)

// The steps of an apply or an undo, as they show on disk.
const (
	requested = iota
	entryCreated
	backedUp
	journalled
	firstFileChanged
	lastFileChanged
	closed
	stepCount
)

// TestSIGKILLAtEveryStep runs 200 rounds. Each watches the disk until an apply
// or an undo reaches its step, waits a seeded moment more, and kills the daemon.
func TestSIGKILLAtEveryStep(t *testing.T) {
	t.Parallel()
	const seeds, rounds = 10, 20
	// The daemons mostly wait on the chat's pace, so all run at once whatever -parallel says.
	var running sync.WaitGroup
	crashers := make([]*crasher, seeds)
	for seed := range seeds {
		running.Go(func() {
			t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
				crashers[seed] = newCrasher(t, seed)
				for round := seed * rounds; round < (seed+1)*rounds; round++ {
					if crashers[seed].round(round); t.Failed() {
						t.Fatalf("round %d failed", round)
					}
				}
			})
		})
	}
	running.Wait()
	outcomes := map[string]int{}
	for _, c := range slices.DeleteFunc(crashers, func(c *crasher) bool { return c == nil }) {
		for outcome, count := range c.outcomes {
			outcomes[outcome] += count
		}
	}
	t.Logf("outcomes: %v", outcomes)
	if outcomes["apply interrupted"] == 0 || outcomes["undo interrupted"] == 0 {
		t.Error("the kills never caught both an apply and an undo under way")
	}
}

type crasher struct {
	*harness.Pipe
	t        *testing.T
	random   *rand.Rand
	asks     bool
	dir      string
	journal  *fuse.Fuse
	outcomes map[string]int
}

// newCrasher has odd seeds make their changes through an approval.
func newCrasher(t *testing.T, seed int) *crasher {
	c := &crasher{t: t, random: rand.New(rand.NewPCG(uint64(seed), 0)), asks: seed%2 == 1, outcomes: map[string]int{}}
	c.Pipe = harness.Start(t, harness.Options{NoModel: true, Config: fmt.Sprintf("[security]\nautonomy = %t", !c.asks)})
	c.dir = filepath.Join(c.DataDir, "journal")
	var err error
	c.journal, err = fuse.Open(fuse.Options{Dir: c.dir})
	harness.Must(t, err)
	return c
}

func (c *crasher) round(n int) {
	c.Write("a.log", fmt.Sprintln("round", n))
	c.Write("z.json", "[0]\n")
	before, step := c.files(), n/2%stepCount
	script := fmt.Sprintf("echo ran-%d >>a.log && sed -i s/0/1/ z.json", n)
	isChange := func(e fuse.Entry) bool { return e.Summary == script }

	if n%2 == 0 {
		c.killAt(step, c.trigger("/run "+script, c.asks))
		if runs := strings.Count(c.Read("a.log"), "ran-"); runs > 1 {
			c.t.Errorf("the change ran %d times", runs)
		}
		if entry, found := c.only(isChange); c.account("apply", entry, found) {
			c.undo(entry.ID)
		}
		c.requireFiles(before)
		return
	}

	c.trigger("/run "+script, c.asks)()
	c.Admin.Wait("✓ Done", script)
	change, _ := c.only(isChange)
	after := c.files()
	c.killAt(step, c.trigger("/undo "+change.ID, true))
	entry, found := c.only(func(e fuse.Entry) bool { return e.Undoes == change.ID })
	if c.account("undo", entry, found); entry.Status == fuse.Interrupted {
		c.undo(entry.ID)
		c.requireFiles(after)
	}
	if change, _ = c.only(isChange); change.Status != fuse.Undone {
		c.undo(change.ID)
	}
	c.requireFiles(before)
}

// trigger returns what sets a command off: sending it, or approving its card.
func (c *crasher) trigger(line string, asks bool) func() {
	if !asks {
		return func() { c.Admin.Send(line) }
	}
	c.Admin.Send(line)
	card := c.Admin.WaitFor("the card of "+line, func(m chattest.Message) bool {
		_, open := m.Button("Approve")
		return open && strings.Contains(m.Text, strings.TrimPrefix(line[1:], "run "))
	})
	return func() { c.Admin.Tap(card, "Approve") }
}

// killAt returns once the daemon is back and has dealt with all that was left.
func (c *crasher) killAt(step int, trigger func()) {
	known, _ := filepath.Glob(filepath.Join(c.dir, "*"))
	first, last := c.Read("a.log"), c.Read("z.json")
	trigger()
	for deadline := time.Now().Add(chattest.Patience); c.reached(known, first, last) < step; time.Sleep(250 * time.Microsecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("step %d was never reached", step)
		}
	}
	if jitter := 500 * time.Microsecond; step == requested {
		time.Sleep(time.Duration(c.random.Int64N(int64(40 * jitter))))
	} else {
		time.Sleep(time.Duration(c.random.Int64N(int64(jitter))))
	}
	c.Kill()
	chattest.Eventually(c.t, "the orphaned script to end", func() bool {
		processes, _ := filepath.Glob("/proc/[0-9]*/cwd")
		return !slices.ContainsFunc(processes, func(link string) bool { dir, _ := os.Readlink(link); return dir == c.Home })
	})
	c.Serve()
	// An unknown entry is answered from the queue, behind whatever was redelivered.
	marker := fmt.Sprintf("%08x", c.random.Uint32())
	c.Admin.Send("/undo " + marker)
	c.Admin.Wait("no such journal entry: " + marker)
}

func (c *crasher) reached(known []string, first, last string) int {
	all, _ := filepath.Glob(filepath.Join(c.dir, "*"))
	i := slices.IndexFunc(all, func(dir string) bool { return !slices.Contains(known, dir) })
	if i < 0 {
		return requested
	}
	entry, err := c.journal.Entry(filepath.Base(all[i]))
	backups, _ := filepath.Glob(filepath.Join(all[i], "[0-9a-f]*"))
	switch {
	case err == nil && entry.Status != fuse.Running:
		return closed
	case c.Read("z.json") != last:
		return lastFileChanged
	case c.Read("a.log") != first:
		return firstFileChanged
	case err == nil:
		return journalled
	case len(backups) > 0:
		return backedUp
	}
	return entryCreated
}

// only returns the matching entry, and fails if there are two.
func (c *crasher) only(match func(fuse.Entry) bool) (entry fuse.Entry, found bool) {
	entries, err := c.journal.Entries()
	harness.Must(c.t, err)
	entries = slices.DeleteFunc(entries, func(e fuse.Entry) bool { return !match(e) })
	if len(entries) == 0 {
		return entry, false
	}
	if len(entries) > 1 {
		c.t.Errorf("it ran more than once: %+v", entries)
	}
	return entries[0], true
}

// account counts an outcome, and requires an interrupted entry to have been reported with Undo.
func (c *crasher) account(kind string, entry fuse.Entry, found bool) bool {
	if !found {
		c.outcomes[kind+" never began"]++
		return false
	}
	c.outcomes[kind+" "+string(entry.Status)]++
	if entry.Status != fuse.Done {
		if _, ok := c.Admin.Wait("Interrupted.", entry.ID).Button("Undo"); !ok {
			c.t.Errorf("entry %s was reported without Undo", entry.ID)
		}
	}
	return true
}

func (c *crasher) undo(id string) {
	c.trigger("/undo "+id, true)()
	chattest.Eventually(c.t, "entry "+id+" to be undone", func() bool {
		entries, _ := c.journal.Entries()
		return slices.ContainsFunc(entries, func(e fuse.Entry) bool { return e.ID == id && e.Status == fuse.Undone }) && entries[0].Status != fuse.Running
	})
}

func (c *crasher) files() string { return c.Read("a.log") + c.Read("z.json") }

func (c *crasher) requireFiles(want string) {
	if got := c.files(); got != want {
		c.t.Errorf("the files hold %q, not %q", got, want)
	}
}
