package remote

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/pipe-chatops/pipe/bot/internal/runner"
)

// bootstrap is the only text that a login shell, which may be fish or csh, gets
// to parse. The script follows as the first line of standard input, so one that
// a broken connection cuts short does not run at all.
const bootstrap = `IFS= read -r line && eval "$(printf %b "$line")"`

// environment matches what local scripts get, on top of the account's own.
const environment = `unset line BASH_ENV ENV CDPATH LANGUAGE LC_ALL LC_MESSAGES
export PATH="$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin" LANG=C.UTF-8 TERM=dumb NO_COLOR=1 \
	PAGER=cat GIT_PAGER=cat SYSTEMD_PAGER= EDITOR=false GIT_TERMINAL_PROMPT=0 DEBIAN_FRONTEND=noninteractive
`

// send runs setup and then script. If setup fails, or the shell never starts, that is an error.
func (m *Machine) send(ctx context.Context, token, setup, script string, request runner.Request) (runner.Result, error) {
	if !request.SplitStderr {
		setup += "exec 2>&1\n"
	}
	// The exit keeps this shell, which carries the token, from being replaced by the script.
	program := environment + setup + "echo " + token + "\n" + script + "\nexit $?"
	stdin := io.MultiReader(strings.NewReader(encode(program)), bytes.NewReader(request.Stdin))
	output, complaints := runner.NewCapture(request.MaxOutput), runner.NewCapture(0)
	stdout := &afterMarker{marker: []byte(token + "\n"), to: output}

	limit := cmp.Or(max(request.Timeout, 0), runner.DefaultTimeout)
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	stop := output.Watch(request.Live)
	code, err := m.Transport.Exec(limited, []string{"sh", "-c", bootstrap, token}, stdin, stdout, complaints)
	stop()

	result := runner.Result{Output: output.Output(), ExitCode: code}
	if request.SplitStderr {
		result.Stderr = complaints.Output()
	}
	started, before := stdout.state()
	switch {
	case err != nil && ctx.Err() != nil:
		return result, ctx.Err()
	case err != nil && limited.Err() != nil:
		result.TimedOut, result.Notes = true, []string{fmt.Sprintf("It was stopped at its time limit of %s.", limit)}
		return result, nil
	case err != nil && started:
		return result, fmt.Errorf("the connection was lost, so the command may have run in part or still be running: %w", err)
	case err == nil && !started:
		why := cmp.Or(lastLine(complaints.Output().String()), lastLine(before), fmt.Sprintf("exit code %d", code))
		return result, fmt.Errorf("the command could not be started: %s", why)
	}
	return result, err
}

// encode returns one line of ASCII that printf's %b turns back into text.
func encode(text string) string {
	var line strings.Builder
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || b == '\\' {
			fmt.Fprintf(&line, `\0%03o`, b)
		} else {
			line.WriteByte(b)
		}
	}
	return line.String() + "\n"
}

// afterMarker drops what an account's start-up files print before the marker.
type afterMarker struct {
	marker []byte
	to     io.Writer

	mu     sync.Mutex
	before []byte
	found  bool
}

func (a *afterMarker) Write(p []byte) (int, error) {
	const keep = 4096
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.found {
		return a.to.Write(p)
	}
	a.before = append(a.before, p...)
	var rest []byte
	if _, rest, a.found = bytes.Cut(a.before, a.marker); a.found {
		_, err := a.to.Write(rest)
		return len(p), err
	}
	a.before = a.before[max(0, len(a.before)-keep):]
	return len(p), nil
}

// state says whether the marker has come and, if not, what has.
func (a *afterMarker) state() (found bool, before string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.found, string(a.before)
}
