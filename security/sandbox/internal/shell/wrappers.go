package shell

import (
	"context"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/pipe-chatops/pipe/security/classify"
)

const nestedCaveat = "A shell inside another command runs confined, so process owners and configuration tests may be missing or wrong. Run such a command by itself."

// run gives a command line its second look, and starts it.
func (s *session) run(ctx context.Context, from invocation, argv []string) error {
	result, profile := classify.Program(argv, s.facts(from.dir))
	if err := s.check(result); err != nil {
		return err
	}
	at := programAt(argv)
	switch wrapped, ok := classify.Unwrap(argv[at:]); {
	case ok && wrapped.Shell && at == 0 && from.user == nil:
		// Another user's script is left to the real shell, whose patterns and
		// redirects see only what that user can.
		return s.interpret(ctx, from, wrapped, argv[0])
	case ok && !wrapped.Shell && os.Geteuid() == 0 && from.user == nil:
		from.env = slices.Concat(from.env, wrapped.Env)
		if err := from.become(wrapped.User); err != nil {
			fmt.Fprintln(from.stderr, "sudo:", err)
			return exitStatus(1)
		}
		return s.run(ctx, from, slices.Concat(argv[:at], wrapped.Argv))
	case argv[at] == "sudo" || at == 0 && filepath.Base(argv[0]) == "sudo":
		// sudo cannot raise its privileges when confined.
		return s.start(from, slices.Insert(slices.Clone(argv), at+1, "-n"), classify.ProfileTrusted)
	case profile == classify.ProfileTrusted && holdsScript(argv):
		// The other programs in that script have not earned the trust.
		s.caveat(nestedCaveat)
		profile = classify.ProfileQuery
	case validatesCaddy(argv[at:]) && os.Geteuid() == 0 && from.user == nil:
		if from.become("caddy") == nil {
			s.caveat(caddyCaveat)
		}
	case liesWhenConfined(from, argv[at:]):
		profile = classify.ProfileTrusted
	}
	return s.start(from, slices.Concat(argv[:at], withoutCaches(argv[at:])), profile)
}

// programAt finds the program in "timeout 5 ...", "nice -n 5 ..." and "xargs ...",
// and is otherwise 0. In other spellings, a word that looks like a program may
// be a mere argument.
func programAt(argv []string) int {
	number := func(i int) bool { return len(argv) > i+1 && strings.IndexAny(argv[i], "0123456789") == 0 }
	switch {
	case argv[0] == "xargs" && len(argv) > 1:
		return 1
	case argv[0] == "timeout" && number(1):
		return 2
	case argv[0] == "nice" && number(2) && argv[1] == "-n":
		return 3
	}
	return 0
}

func holdsScript(argv []string) bool {
	for i, arg := range argv {
		if wrapped, _ := classify.Unwrap(argv[i:]); wrapped.Shell || filepath.Base(arg) == "watch" {
			return true
		}
	}
	return false
}

// become does what root's "sudo -u name" would. An empty name is root.
func (v *invocation) become(name string) error {
	if name == "" {
		return nil
	}
	account, err := user.Lookup(name)
	if id, numeric := strings.CutPrefix(name, "#"); numeric {
		account, err = user.LookupId(id)
	}
	if err != nil {
		return fmt.Errorf("unknown user %s", name)
	}
	if account.Uid == "0" {
		return nil
	}
	groups, _ := account.GroupIds() // without them, it can only read less
	var ids []uint32
	for _, text := range append([]string{account.Uid, account.Gid}, groups...) {
		id, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return fmt.Errorf("user %s has the invalid id %q", name, text)
		}
		ids = append(ids, uint32(id))
	}
	v.user = &syscall.Credential{Uid: ids[0], Gid: ids[1], Groups: ids[2:]}
	v.env = slices.Concat(v.env, []string{"HOME=" + account.HomeDir, "USER=" + account.Username, "LOGNAME=" + account.Username})
	return nil
}
