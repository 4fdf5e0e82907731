package sandbox

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/security/classify"
	"github.com/pipe-chatops/pipe/security/sandbox/internal/wire"
)

const deniedCaveat = "This read ran in Pipe's sandbox, where writing files, signalling and opening secret files fail. " +
	"A permission error here may come from the sandbox, not from the server."

const rootCaveat = "Pipe runs in a container, so a read sees the host's file systems as read-only and lacks some of root's privileges. " +
	"If that spoiled this one, an admin can repeat it with host: true, or /run @host."

// WorseError says that a script is not the plain read that it was taken for. The
// part in question has not run, and those before it changed nothing.
type WorseError struct {
	Result classify.Result
}

func (e *WorseError) Error() string {
	return fmt.Sprintf("%q is not a plain read: %s", e.Result.Part, e.Result.Sentence)
}

// Read is a safe command ready to start. The caller runs Argv with Files as its
// extra files, in the directory of the facts, with a clean environment, pipes
// for output and a session of its own. It then calls Finish, and always Close.
type Read struct {
	Argv  []string
	Files []*os.File

	channel *channel
	temp    string
	rooted  bool
}

// Read prepares a script. If it is not safe by the given facts, the error is a
// *WorseError. With Facts.Root set, the script runs beneath that root and with its programs.
func (s *Sandbox) Read(script string, facts classify.Facts) (*Read, error) {
	if served := facts.ServedDomains; served != nil {
		// A function cannot go to another process, but its answer can, if it is needed.
		facts.ServedDomains = func() []string {
			facts.Domains = slices.Concat(facts.Domains, served())
			return facts.Domains
		}
	}
	if result := classify.Command(script, facts); result.Verdict != classify.Safe {
		return nil, &WorseError{Result: result}
	}
	root := strings.TrimSuffix(facts.Root, "/")
	temp := scratchDirectory(root)
	channel, err := openChannel(wire.Request{Script: &wire.Script{
		Text: script, Facts: facts, Temp: strings.TrimPrefix(temp, root),
		Kernel: s.kernel, Mounts: s.mode != Off && s.mounts(), Unconfined: s.mode == Off,
	}})
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(temp))
	}
	return &Read{Argv: []string{s.program, wire.Serve}, Files: []*os.File{channel.theirs}, channel: channel, temp: temp, rooted: root != ""}, nil
}

// scratchDirectory returns "" if there is no room for one: a full disk is just
// when reads are needed, and few of them use it.
func scratchDirectory(root string) string {
	for _, parent := range []string{os.TempDir(), "/dev/shm"} {
		if dir, err := os.MkdirTemp(root+parent, "pipe-read-"); err == nil {
			return dir
		}
	}
	return ""
}

// Finish is called with the output, once the process has ended by itself. It
// returns sentences for whoever reads that output, or a *WorseError if the
// second look stopped the script. That news comes on a private channel, so no
// output or exit code can imitate it.
func (r *Read) Finish(output string) (caveats []string, err error) {
	report, err := r.channel.finish()
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s ended before the command did: %w", ProgramName, err)
	case report.Worse != nil:
		return nil, &WorseError{Result: *report.Worse}
	case report.Failure != "":
		return nil, fmt.Errorf("the sandbox could not run the command: %s", report.Failure)
	}
	output = strings.ToLower(output)
	denials := []string{"permission denied", "operation not permitted", "read-only file system", "no new privileges"}
	shown := func(text string) bool { return strings.Contains(output, text) }
	if r.rooted && slices.ContainsFunc(append(denials, "(ro,", " ro,"), shown) {
		report.Caveats = append(report.Caveats, rootCaveat)
	}
	if report.Confined && slices.ContainsFunc(denials, shown) {
		return append(report.Caveats, deniedCaveat), nil
	}
	return report.Caveats, nil
}

// Close releases the channel and removes the script's temporary files.
func (r *Read) Close() error {
	r.channel.close()
	return os.RemoveAll(r.temp)
}
