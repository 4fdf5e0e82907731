package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
)

// maxParsedOutput is the most that OutputOf returns.
const maxParsedOutput = 4 << 20

// OutputOf runs a fixed program, without a shell and in the C locale, for a
// caller that parses what it prints. With a root other than "/" the program is
// that root's own, run in a chroot. Whatever was printed comes back with any
// error, whose text is the first line of the program's complaint.
func OutputOf(ctx context.Context, root string, argv ...string) (string, error) {
	request := Request{Dir: "/", SplitStderr: true, MaxOutput: maxParsedOutput, Env: []string{"LC_ALL=C"}}
	if root != "/" {
		argv, request.Env = append([]string{"chroot", root}, argv...), append(request.Env, "SYSTEMD_IGNORE_CHROOT=1")
	}
	program := findProgram(argv[0])
	if program == "" {
		return "", errors.New("the program " + argv[0] + " is not installed")
	}
	result, err := Exec(ctx, append([]string{program}, argv[1:]...), request)
	switch {
	case result.TimedOut || errors.Is(err, context.DeadlineExceeded):
		err = errors.New("it took too long")
	case err == nil && result.Output.Omitted > 0:
		err = errors.New("it printed more than Pipe reads")
	case err == nil && result.ExitCode != 0:
		complaint, _, _ := strings.Cut(strings.TrimSpace(result.Stderr.Head), "\n")
		err = fmt.Errorf("%.200s", cmp.Or(complaint, fmt.Sprint("exit code ", result.ExitCode)))
	}
	return result.Output.Head, err
}
