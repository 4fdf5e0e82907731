package fuse_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pipe-chatops/pipe/fuse"
	"github.com/pipe-chatops/pipe/security/classify"
)

// The lab has the real systemd, nginx, cron and firewall. These stubs cover
// the turns of events that are slow or hard to bring about there.
const (
	systemctl = `case "$*" in
start* | *restart*) if grep -qs crash app.ini; then echo failed; else echo active; fi >$STATE ;;
stop*) echo inactive >$STATE ;;
*--value*ActiveState* | is-active*) cat $STATE ;;
show*) echo "ActiveState=$(cat $STATE)"; if grep -qs flap app.ini; then echo InvocationID=$$; fi ;;
esac`
	docker = `case "$*" in
*" config -q") ! grep -qs typo app.env ;;
start* | restart* | *" up -d"*) if grep -qs sick app.env; then echo running unhealthy; else echo running healthy; fi >$STATE ;;
stop* | *" stop") echo exited none >$STATE ;;
*" ps "*) echo c1 ;;
*"{{.Name}}"*) read status health <$STATE; echo "/web $status 1 today $health compose" ;;
*inspect*) read status health <$STATE; echo $status ;;
esac`
)

func withFakeClock(t *testing.T, test func(t *testing.T, b *bench)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(t, newBench(t)) })
}

func TestAnInverseLeadsToTheRealEarlierState(t *testing.T) {
	withFakeClock(t, func(t *testing.T, b *bench) {
		b.stub("systemctl", systemctl)
		b.sh("echo active >$STATE")
		equal(t, b.do(b.script("systemctl start app")).Undoable, false)
		equal(t, b.do(b.script("systemctl restart app")).Undoable, false)
		contains(t, receipt(b.undo(b.do(b.script("systemctl stop app")).Entry)), "Checked: app is active")
		equal(t, b.sh("cat $STATE; echo inactive >$STATE"), "active")
		b.undo(b.do(b.script("systemctl start app")).Entry)
		equal(t, b.sh("cat $STATE"), "inactive")
	})
}

func TestAServiceThatDiesOrFlapsGetsItsOldConfigBack(t *testing.T) {
	withFakeClock(t, func(t *testing.T, b *bench) {
		b.stub("systemctl", systemctl)
		b.sh("echo active >$STATE; echo fine >app.ini")
		for fault, want := range map[string]string{"crash": "it is failed", "flap": "it keeps restarting"} {
			report := b.apply(b.prepare(b.script("echo " + fault + " >app.ini && systemctl restart app")))
			contains(t, receipt(report), want, "put back", "Checked after the restore: app is active")
			equal(t, b.sh("cat app.ini $STATE"), "fine\nactive")
		}
	})
}

func TestAMissingValidatorIsUncheckedAndAFailingOneBlocks(t *testing.T) {
	withFakeClock(t, func(t *testing.T, b *bench) {
		b.stub("systemctl", systemctl)
		b.sh("echo active >$STATE")
		plan := b.prepare(b.script("systemctl reload haproxy"))
		contains(t, card(plan), "Unchecked: haproxy -c")
		contains(t, receipt(b.apply(plan)), "Unchecked: haproxy -c", "not installed")

		b.stub("haproxy", "echo unknown keyword; exit 1")
		_, err := b.try(b.prepare(b.script("systemctl restart haproxy")))
		contains(t, fmt.Sprint(err), "Nothing ran", "unknown keyword")
		equal(t, b.sh("grep -c 'systemctl restart' "+b.log+" || :"), "0")
	})
}

func TestCaddyIsValidatedAsItsOwnUser(t *testing.T) {
	withFakeClock(t, func(t *testing.T, b *bench) {
		b.stub("systemctl", `case "$*" in *" User "*) echo web; exit ;; esac; `+systemctl)
		b.stub("id", "echo 0")
		b.stub("caddy", "exit 1")
		b.stub("runuser", "exit 0")
		b.sh("echo active >$STATE")
		contains(t, receipt(b.do(b.script("systemctl reload caddy"))), "Checked: caddy validate")
		contains(t, b.sh("cat "+b.log), "runuser -u web -- caddy validate")
	})
}

func compose(b *bench, verb string) fuse.Change {
	op := classify.ComposeOp{Dir: b.dir, Program: []string{"docker", "compose"}, Verb: verb}
	return b.known("docker compose "+map[string]string{"up": "up -d", "stop": "stop"}[verb], classify.Effects{Projects: []classify.ComposeOp{op}})
}

func TestEarlierEditsArePutBackWhenLoadingThemFails(t *testing.T) {
	withFakeClock(t, func(t *testing.T, b *bench) {
		b.stub("docker", docker)
		b.sh("echo running healthy >$STATE")
		loaded := b.do(b.write("app.env", "good"))
		b.do(compose(b, "up"))
		first, second := b.do(b.write("app.env", "sick")), b.do(b.write("app.env", "very sick"))

		plan := b.prepare(compose(b, "up"))
		contains(t, card(plan), first.Entry, second.Entry)
		contains(t, b.apply(plan).Failure, "web is unhealthy", "put back")
		equal(t, b.sh("cat app.env $STATE"), "goodrunning healthy")
		equal(t, fmt.Sprint(b.status(loaded.Entry), " ", b.status(first.Entry), " ", b.status(second.Entry)), "done restored restored")

		b.do(b.write("app.env", "sick"))
		plan = b.prepare(compose(b, "up"))
		b.sh("echo by hand >>app.env")
		equal(t, b.apply(plan).Restored, false)
	})
}

type sites func() int

func (sites) List(context.Context) ([]string, error)       { return []string{"http://shop.test"}, nil }
func (s sites) Probe(context.Context, string) (int, error) { return s(), nil }

func TestAnIntendedStopReportsItsSitesAndStaysStopped(t *testing.T) {
	withFakeClock(t, func(t *testing.T, b *bench) {
		b.stub("docker", docker)
		b.machine.Sites = sites(func() int { return map[bool]int{true: 200, false: 502}[b.sh("cat $STATE") == "running healthy"] })
		b.sh("echo running healthy >$STATE")
		for _, change := range []fuse.Change{
			compose(b, "stop"), b.known("docker stop web", classify.Effects{Containers: []classify.ContainerOp{{Name: "web", Verb: "stop"}}}),
		} {
			report := b.do(change)
			contains(t, receipt(report), "No longer true: http://shop.test answers: HTTP 502")
			equal(t, b.sh("cat $STATE"), "exited none")
			b.undo(report.Entry)
			equal(t, b.sh("cat $STATE"), "running healthy")
		}
	})
}

func TestGitGoesBackToItsBranchAndCommit(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.sh("git init -qb main; echo 1 >f; git add f; git commit -qm 1; git checkout -qb next; echo 2 >f; git commit -qam 2; git checkout -q main")
	for verb, script := range map[string]string{"merge": "git merge next", "checkout": "git checkout next"} {
		report := b.do(b.known(script, classify.Effects{Repos: []classify.RepoOp{{Dir: b.dir, Verb: verb}}}))
		equal(t, b.sh("cat f"), "2")
		b.undo(report.Entry)
		equal(t, b.sh("cat f; git branch --show-current; git show next:f"), "1\nmain\n2")
	}
	switched := b.do(b.script("git checkout next"))
	b.sh("git branch -f main next")
	b.undo(switched.Entry)
	equal(t, b.sh("cat f; git branch --show-current"), "2\nmain")

	plan := b.prepare(b.known("git clean -f", classify.Effects{Repos: []classify.RepoOp{{Dir: b.dir, Verb: "clean"}}}))
	contains(t, plan.Undo, "cannot be undone", "git clean")
}

func guarded(t *testing.T, keepWithin time.Duration) (b *bench, add func(rule string) fuse.Report) {
	t.Parallel()
	b = newBench(t)
	b.options.KeepWithin = keepWithin
	b.reopen()
	b.stub("nft", `case "$*" in *list*) cat $STATE ;; "-f -") sed 1d >$STATE ;; add*) echo "$2" >>$STATE ;; esac`)
	b.sh("echo open >$STATE")
	return b, func(rule string) fuse.Report {
		plan := b.prepare(b.known("nft add "+rule, classify.Effects{Firewalls: []string{"nft"}}))
		contains(t, card(plan), "reverts by itself")
		return b.apply(plan)
	}
}

func (b *bench) awaitRevert(id string) {
	b.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		report, err := b.fuse.Watch(b.t.Context(), b.machine, id)
		must(b.t, err)
		if report != nil {
			equal(b.t, report.Failure, "")
			return
		}
	}
	b.t.Fatal("the guard never fired")
}

// expire moves a guard's deadline into the past.
func (b *bench) expire(id string) { b.sh("echo 1 >" + b.options.Dir + "/guards/" + id + "/deadline") }

func TestAChangeThatNobodyKeepsIsReverted(t *testing.T) {
	b, add := guarded(t, time.Second)
	id := add("drop").Entry
	b.awaitRevert(id)
	equal(t, b.sh("cat $STATE"), "open")
	equal(t, b.status(id), fuse.Reverted)
	equal(t, errors.Is(b.fuse.Keep(t.Context(), b.machine, id), fuse.ErrTooLate), true)
}

func TestGuardsUnwindNewestFirstAndSurviveAReboot(t *testing.T) {
	b, add := guarded(t, time.Hour)
	first, second := add("one").Entry, add("two").Entry
	b.expire(first)
	b.sh("sleep 1.5")
	equal(t, b.sh("cat $STATE"), "open\none\ntwo")
	b.expire(second)
	b.awaitRevert(second)
	b.awaitRevert(first)
	equal(t, b.sh("cat $STATE"), "open")

	third := add("three").Entry
	b.sh("kill -KILL $(cat " + b.options.Dir + "/guards/" + third + "/pid)")
	b.expire(third)
	b.awaitRevert(third)
	equal(t, b.sh("cat $STATE"), "open")
}

func TestKeepAndUndoCallTheGuardOff(t *testing.T) {
	b, add := guarded(t, time.Hour)
	add("one")
	must(t, b.fuse.Keep(t.Context(), b.machine, add("two").Entry))
	b.undo(add("three").Entry)
	entries, err := b.fuse.Entries()
	must(t, err)
	for _, entry := range entries {
		equal(t, entry.RevertsAt.IsZero(), true)
	}
	equal(t, b.sh("cat $STATE; shopt -s nullglob; echo "+b.options.Dir+"/guards/*"), "open\none\ntwo")
}

func TestTheCardSaysWhenThereIsNoWayBack(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	for _, effects := range []classify.Effects{{Network: true}, {Firewalls: []string{"firewalld"}}} {
		contains(t, card(b.prepare(b.known("true", effects))), "Pipe cannot revert it by itself", "cannot be undone")
	}
}
