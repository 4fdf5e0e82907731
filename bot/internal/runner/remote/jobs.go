package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/runner"
)

const (
	// jobsDir, under the account's home, holds a directory for each run under way.
	jobsDir = ".pipe-jobs"
	jobPoll = 500 * time.Millisecond
	// jobChunk is the most output that one poll fetches.
	jobChunk = 1 << 20
	// outageLimit is how long a job's machine may be away, as when it upgrades its SSH server.
	outageLimit = 5 * time.Minute
)

// startJob runs its arguments in a session of their own. As on the local
// machine, output goes through a pipe so that a full disk cannot kill them.
const startJob = `(umask 077; mkdir -p "${job%/*}" && mkdir "$job" && : >"$job/output") || exit
cat >"$job/input" || exit
$(command -v setsid || echo nohup) sh -c 'echo $$ >"$0/pid" || exit
{ "$@" <"$0/input"; echo $? >"$0/exit"; } 2>&1 | { cat >>"$0/output" || cat >/dev/null; }' "$job" "$@" </dev/null >/dev/null 2>&1 &
while [ ! -s "$job/pid" ]; do
	kill -0 $! 2>/dev/null || [ -s "$job/pid" ] || { echo is the disk full?; exit 1; }
	sleep 0.1 2>/dev/null || sleep 1
done`

// pollJob prints whether the job's shell lives, its exit code, and its output from $from on.
const pollJob = `[ -f "$job/output" ] || { echo none; exit 0; }
if grep -qsF "$job" "/proc/$(cat "$job/pid")/cmdline"; then echo alive; else echo gone; fi
echo "$(cat "$job/exit" 2>/dev/null)"
tail -c "+$from" "$job/output" | head -c "$chunk"`

// jobVariable returns the line that sets $job.
func (m *Machine) jobVariable(job string) (string, error) {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	if job == "" || strings.Trim(job, allowed) != "" {
		return "", fmt.Errorf("%q cannot name a background job: use letters, digits, - and _", job)
	}
	return "job=" + runner.Quote(path.Join(m.Home, jobsDir, job)) + "\n", nil
}

func (m *Machine) runDetached(ctx context.Context, request runner.Request) (runner.Result, error) {
	request.Job = cmp.Or(request.Job, strings.ToLower(rand.Text()[:12]))
	variable, err := m.jobVariable(request.Job)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return runner.Result{}, err
	}
	script := variable + "set -- " + m.interpreter(request.Script) + "\n" + startJob
	started, err := m.send(context.WithoutCancel(ctx), newToken(), settings(request), script, runner.Request{Stdin: request.Stdin})
	if err == nil && (started.ExitCode != 0 || started.TimedOut) {
		err = errors.New(cmp.Or(lastLine(started.Output.String()), "the target did not answer"))
	}
	if err != nil {
		return runner.Result{}, fmt.Errorf("the background job %s could not be started: %w", request.Job, err)
	}
	return m.Await(ctx, request)
}

// Await implements runner.Awaiter. A job's files are removed once its end has been seen.
func (m *Machine) Await(ctx context.Context, request runner.Request) (result runner.Result, err error) {
	variable, err := m.jobVariable(request.Job)
	if err != nil {
		return result, err
	}
	capture := runner.NewCapture(request.MaxOutput)
	defer capture.Watch(request.Live)()
	defer func() { result.Job, result.Output = request.Job, capture.Output() }()

	for fetched, seen, exitedBefore := 0, time.Now(), false; ; {
		answer, err := m.ask(ctx, fmt.Sprintf("%sfrom=%d chunk=%d\n%s", variable, fetched+1, jobChunk, pollJob), runner.DefaultTimeout)
		if err != nil && time.Since(seen) > outageLimit {
			return result, fmt.Errorf("the target has been away for %s, and the background job may still be running there: %w", outageLimit, err)
		}
		if err == nil {
			state, rest, _ := strings.Cut(answer, "\n")
			exit, output, _ := strings.Cut(rest, "\n")
			code, notANumber := strconv.Atoi(exit)
			_, _ = capture.Write([]byte(output)) // A Capture takes everything.
			fetched, seen = fetched+len(output), time.Now()
			switch exited := notANumber == nil; {
			case state == "none":
				return result, runner.ErrNoJob
			case len(output) == jobChunk:
				continue
			// A daemon that keeps the pipe open keeps the shell alive too.
			case exited && (state == "gone" || exitedBefore):
				_, _ = m.ask(ctx, variable+`rm -rf "$job"; rmdir "${job%/*}" 2>/dev/null || :`, ConnectLimit) // What is left does no harm.
				return runner.Result{ExitCode: code}, nil
			case state == "gone":
				return runner.Result{ExitCode: -1}, runner.ErrJobLost
			default:
				exitedBefore = exited
			}
		}
		select {
		case <-ctx.Done():
			return result, ctx.Err()
		case <-time.After(jobPoll):
		}
	}
}
