package fuse

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/fuse/internal/files"
	"github.com/pipe-chatops/pipe/fuse/internal/shell"
)

// The lock-out guard is a directory on the target and a shell process that
// needs nothing from Pipe. Keep and the revert race to create one symbolic
// link, so exactly one of them wins; Keep renames the directory before it clears
// it, so the link cannot be made again. A guard waits for those set after it, so
// that several changes unwind newest first.
const (
	guardWait = `cd %s || exit
echo $$ >pid
while [ ! -L decision ] && [ -s deadline ] && [ "$(date +%%s)" -lt "$(cat deadline)" ]; do sleep 1; done
for later in $(cat later 2>/dev/null); do
	while [ ! -L decision ] && [ ! -e "../$later/result" ] && kill -0 "$(cat "../$later/pid")"; do sleep 1; done
done 2>/dev/null
ln -s reverted "$PWD/decision" 2>/dev/null || exit 0
exec >log 2>&1
result=reverted
`
	guardStart = `cd %[1]s && export -p >env && rm -f pid || exit
run='. ./env; exec sh ./guard.sh'
if ! systemd-run --quiet --collect --no-ask-password --unit=pipe-guard-%[2]s -p WorkingDirectory="$PWD" "$0" -c "$run" 2>/dev/null; then
	$(command -v setsid) nohup "$0" -c "$run" </dev/null >/dev/null 2>&1 &
fi
for try in $(seq 300); do [ -s pid ] && exit 0; sleep 0.1; done
echo its timer did not start; exit 1`
	guardExtend = `echo $(($(date +%%s) + %d)) >%[2]s/next && mv %[2]s/next %[2]s/deadline`
	guardKeep   = `cd %s || exit
ln -s kept decision 2>/dev/null
[ "$(readlink decision)" = kept ] || { echo late; exit 0; }
cd / && mv %[1]s %[1]s.kept && rm -rf %[1]s.kept`
	// The process is looked at first: it may finish between the two looks.
	guardStatus = `cd %s 2>/dev/null || { echo lost; exit 0; }
pid=$(cat pid 2>/dev/null)
if kill -0 "$pid" 2>/dev/null && { [ ! -d /proc/self ] || grep -qs guard.sh "/proc/$pid/cmdline"; }; then echo waiting
elif [ -s result ]; then cat result log
else [ "$(readlink decision)" = kept ] || rm -f decision; echo dead; fi`
)

// ErrTooLate means that a change had begun to revert before Keep reached it.
var ErrTooLate = errors.New("it is too late: the change has been reverted")

// arm starts the guard before the change, which may cut Pipe's own way in.
func (a *attempt) arm(ctx context.Context) error {
	if !a.Work.Guarded {
		return nil
	}
	if !a.journalled {
		return errors.New("the disk is full; free some space first")
	}
	back, _, err := a.rollback(ctx, slices.Concat(a.Work.Loads, a.Work.Exposed))
	if err != nil {
		return err
	}
	if a.Guard, err = a.machine.guardDir(ctx, a.ID); err != nil {
		return err
	}
	window := a.fuse.keepWithin + checkAllowance
	if a.Detached {
		window += time.Hour
	}
	a.RevertsAt = time.Now().Add(window)
	if err := a.machine.writeGuard(ctx, a.Guard, back); err != nil {
		return err
	}
	script := []string{"set -e", extendScript(a.Guard, window)}
	for _, waiting := range a.fuse.waiting(a.Target) {
		script = append(script, fmt.Sprintf("echo %s >>%s/later || :", a.ID, shell.Quote(waiting.Guard)))
	}
	if _, err := a.machine.output(ctx, strings.Join(script, "\n"), nil); err != nil {
		return err
	}
	if err := a.fuse.save(a.record); err != nil {
		return err
	}
	return a.machine.startGuard(ctx, a.record)
}

// checkAllowance is added to the first deadline, to cover the change and its checks.
const checkAllowance = 30 * time.Second

func extendScript(dir string, by time.Duration) string {
	return fmt.Sprintf(guardExtend, int(by.Seconds()), shell.Quote(dir))
}

func (m Machine) startGuard(ctx context.Context, r *record) error {
	_, err := m.output(ctx, "sh -c "+shell.Quote(fmt.Sprintf(guardStart, shell.Quote(r.Guard), r.ID))+` "$(command -v sh)"`, nil)
	return err
}

func (m Machine) guardDir(ctx context.Context, id string) (string, error) {
	parent := `"$HOME/.local/state/pipe-guards"`
	if m.guards != "" {
		parent = shell.Quote(m.guards)
	}
	dir, err := m.output(ctx, fmt.Sprintf("umask 077 && mkdir -p %[1]s/%[2]s && cd -P %[1]s/%[2]s && pwd", parent, id), nil)
	return strings.TrimSuffix(dir, "\n"), err
}

// writeGuard stores a rollback as a script with its own copies of the backups.
func (m Machine) writeGuard(ctx context.Context, dir string, back rollback) error {
	var errs []error
	put := func(name string, content []byte) {
		info := private(path.Join(dir, name), files.Regular)
		info.Size = int64(len(content))
		errs = append(errs, m.files.Put(ctx, info, content))
	}
	script, steps := fmt.Sprintf(guardWait, shell.Quote(dir)), 0
	step := func(text string, input []byte, onFailure string) {
		steps++
		name := fmt.Sprintf("input-%d", steps)
		put(name, input)
		script += fmt.Sprintf("sh -c %s <%s || %s\n", shell.Quote(text), name, onFailure)
	}
	for _, s := range restoreOrder(back.files) {
		if s.AttributesOnly {
			step(files.AttributesScript(s.Info), nil, "result=failed")
		} else {
			step(files.PutScript(s.Info), s.content, "result=failed")
		}
	}
	for _, c := range back.commands {
		onFailure := "result=failed"
		if c.optional() {
			onFailure = ":"
		}
		step(fmt.Sprintf("cd %s && %s", shell.Quote(path.Join("/", c.Dir)), c.Text), []byte(c.Input), onFailure)
	}
	put("guard.sh", []byte(script+"echo $result >result\nrm -f input-*\n"))
	return errors.Join(errs...)
}

// settleGuard starts the real countdown, or calls it off if nothing is left to revert.
func (a *attempt) settleGuard(ctx context.Context) {
	if a.Guard == "" {
		return
	}
	if a.Status == Restored || !a.undoableWhenDone() && len(a.Work.Earlier) == 0 {
		if out, err := a.machine.output(ctx, fmt.Sprintf(guardKeep, shell.Quote(a.Guard)), nil); err == nil && out == "" {
			a.RevertsAt = time.Time{}
		}
		return
	}
	if _, err := a.machine.output(ctx, extendScript(a.Guard, a.fuse.keepWithin), nil); err == nil {
		a.RevertsAt = time.Now().Add(a.fuse.keepWithin)
	}
	a.note("It reverts by itself in %s unless an admin presses Keep.", spoken(time.Until(a.RevertsAt)))
}

// waiting returns a target's entries that wait for Keep, newest first.
func (f *Fuse) waiting(target string) []*record {
	records, _ := f.records()
	return slices.DeleteFunc(records, func(r *record) bool { return r.Target != target || r.RevertsAt.IsZero() })
}

// Keep calls off the revert of a change, and of the machine's earlier changes
// that wait too: whoever can get in now could get in despite them. It returns
// ErrTooLate if the revert has begun.
func (f *Fuse) Keep(ctx context.Context, m Machine, id string) error {
	kept, err := f.load(id)
	switch {
	case err != nil:
		return err
	case kept.Status == Reverted:
		return ErrTooLate
	case kept.Status == Running:
		return fmt.Errorf("Change %s is still running.", id)
	case kept.RevertsAt.IsZero() || kept.Target != m.target:
		return fmt.Errorf("Change %s is not waiting to be kept.", id)
	}
	// Oldest first: an overdue guard fires as soon as the later ones are settled.
	for _, r := range slices.Backward(f.waiting(m.target)) {
		if r.ID == id {
			break
		}
		if err := f.disarm(ctx, m, r); err != nil && !errors.Is(err, ErrTooLate) {
			return err
		}
	}
	return f.disarm(ctx, m, kept)
}

func (f *Fuse) disarm(ctx context.Context, m Machine, r *record) error {
	// Held throughout, so that Watch cannot take the removed guard for a lost one.
	f.guards.Lock()
	defer f.guards.Unlock()
	out, err := m.output(ctx, fmt.Sprintf(guardKeep, shell.Quote(r.Guard)), nil)
	if err != nil {
		return fmt.Errorf("cannot reach the lock-out guard, so the change will revert: %w", err)
	}
	if out != "" {
		return ErrTooLate
	}
	return f.update(r.ID, func(r *record) { r.RevertsAt = time.Time{} })
}

// Watch looks once at the guard of an entry that waits for Keep, and starts it
// again if a reboot has ended it. Once the guard has fired, Watch closes the
// entry and returns a report; until then, and after Keep, it returns nil.
func (f *Fuse) Watch(ctx context.Context, m Machine, id string) (*Report, error) {
	f.guards.Lock()
	defer f.guards.Unlock()
	r, err := f.load(id)
	if err != nil || r.RevertsAt.IsZero() || r.Status == Running {
		return nil, err
	}
	out, err := m.output(ctx, fmt.Sprintf(guardStatus, shell.Quote(r.Guard)), nil)
	if err != nil {
		return nil, err
	}
	status, log, _ := strings.Cut(out, "\n")
	report := &Report{Entry: id}
	switch status {
	case "waiting":
		return nil, nil
	case "dead":
		return nil, m.startGuard(ctx, r)
	case "reverted":
		report.Restored = true
	case "lost":
		report.Failure = "Its guard has gone, so it stays in place."
	default:
		report.Failure = "Reverting it failed, so look at the server now:\n" + lastLines(log, 6)
	}
	for _, reverted := range append(r.Work.Earlier, id) {
		err = f.update(reverted, func(r *record) {
			if report.Restored && (r.Undoable || r.ID == id) {
				r.Status = Reverted
			}
			if r.ID == id {
				r.RevertsAt, report.Undoable = time.Time{}, r.undoable()
			}
		})
	}
	if err == nil {
		_, _ = m.output(ctx, shell.Join("rm", "-rf", r.Guard), nil)
	}
	return report, err
}

func spoken(d time.Duration) string {
	if d = d.Round(time.Second); d < 2*time.Minute {
		return counted(int(d.Seconds()), "second")
	}
	return counted(int(d.Round(time.Minute).Minutes()), "minute")
}
