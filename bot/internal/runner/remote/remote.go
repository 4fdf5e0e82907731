// Package remote runs scripts on a machine that offers nothing but a POSIX
// shell at the far end of some transport. There is no sandbox there: a read
// runs like a change.
package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/runner"
)

// ConnectLimit is how long a machine may take to answer at all.
const ConnectLimit = 10 * time.Second

// Transport starts programs on one machine. It is safe for concurrent use.
type Transport interface {
	// Identify returns a text that differs once the transport leads to
	// another machine, or an error if it leads nowhere.
	Identify(ctx context.Context) (string, error)
	// Exec returns a program's exit code. If ctx ends it returns at once, and
	// may leave the program running. No argument holds a quote, a backslash or a newline.
	Exec(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) (int, error)
}

// Machine implements runner.Machine and runner.Awaiter.
type Machine struct {
	Transport Transport
	// Home is the account's home directory, or "/" if it has none.
	Home string
	// Bash is set if scripts run in bash. If not they run in sh, and must be classified as POSIX.
	Bash bool
}

// Open finds out what kind of machine a transport leads to.
func Open(ctx context.Context, transport Transport) (*Machine, error) {
	m := &Machine{Transport: transport}
	const probe = `cd 2>/dev/null || cd /; pwd; command -v bash || :`
	answer, err := m.ask(ctx, probe, ConnectLimit)
	if err != nil {
		return nil, err
	}
	home, bash, _ := strings.Cut(answer, "\n")
	if !strings.HasPrefix(home, "/") {
		return nil, errors.New("its shell does not behave like a POSIX sh")
	}
	m.Home, m.Bash = home, strings.HasPrefix(bash, "/")
	return m, nil
}

// Run implements runner.Machine.
func (m *Machine) Run(ctx context.Context, request runner.Request) (runner.Result, error) {
	if strings.ContainsRune(request.Script+request.Dir+strings.Join(request.Env, ""), 0) {
		return runner.Result{}, errors.New("the command contains a NUL character, which no shell accepts")
	}
	if request.Mode == runner.Detached {
		return m.runDetached(ctx, request)
	}
	return m.exec(ctx, settings(request), m.interpreter(request.Script), request)
}

// settings returns the lines that set a request's directory and variables.
func settings(request runner.Request) string {
	dir := cmp.Or(request.Dir, "/")
	lines := fmt.Sprintf("cd -- %s 2>/dev/null || { echo %s >&2; exit 1; }\n",
		runner.Quote(dir), runner.Quote("the working directory "+dir+" cannot be entered"))
	if len(request.Env) > 0 {
		lines += "export " + runner.Quote(request.Env...) + "\n"
	}
	return lines
}

func (m *Machine) interpreter(script string) string {
	if m.Bash {
		return runner.Quote("bash", "--noprofile", "--norc", "-c", "--", script)
	}
	return runner.Quote("sh", "-c", "--", script)
}

// ask runs one of this package's own scripts, which must succeed, and returns all that it printed.
func (m *Machine) ask(ctx context.Context, script string, limit time.Duration) (string, error) {
	result, err := m.send(ctx, newToken(), "", script, runner.Request{Timeout: limit, MaxOutput: maxAnswer, SplitStderr: true})
	switch {
	case err != nil:
		return "", err
	case result.TimedOut:
		return "", fmt.Errorf("its shell did not answer within %s", limit)
	case result.ExitCode != 0 || result.Output.Omitted > 0:
		return "", errors.New(cmp.Or(lastLine(result.Stderr.String()), fmt.Sprintf("exit code %d", result.ExitCode)))
	}
	return result.Output.Head, nil
}

const maxAnswer = 8 << 20

// exec is send, followed by a kill if the script was cut off.
func (m *Machine) exec(ctx context.Context, setup, script string, request runner.Request) (runner.Result, error) {
	if err := ctx.Err(); err != nil {
		return runner.Result{}, err
	}
	token := newToken()
	result, err := m.send(ctx, token, setup, script, request)
	if result.TimedOut || err != nil && ctx.Err() != nil {
		result.ExitCode = killedCode
		result.Notes = append(result.Notes, m.kill(context.WithoutCancel(ctx), token)...)
	}
	return result, err
}

// newToken names one run, in its process's arguments and at the start of its output.
func newToken() string { return "pipe-" + rand.Text() }

// lastLine returns the end of a complaint. A long line is dropped whole, since half a secret escapes redaction.
func lastLine(text string) string {
	text = strings.TrimSpace(text)
	if line := text[strings.LastIndexByte(text, '\n')+1:]; len(line) <= 1000 {
		return line
	}
	return "(a long line)"
}
