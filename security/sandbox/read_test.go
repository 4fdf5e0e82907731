//go:build linux

package sandbox

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/security/classify"
)

func wantWorse(t *testing.T, script string, out outcome, reason classify.Reason) {
	t.Helper()
	worse, ok := errors.AsType[*WorseError](out.err)
	if !ok || !worse.Result.Has(reason) || strings.Contains(out.output, canary) || strings.Contains(out.output, "later") {
		t.Errorf("%s: %+v", script, out)
	}
}

func TestSymlinkToASecretStopsTheScript(t *testing.T) {
	t.Parallel()
	for _, script := range []string{
		"cat link", "cat l*", "cat < link", "(cat link)", "cat link | cat", "{ cat link & }; wait", "cat link || true", "timeout 50 cat link",
		"sh -c 'cat link'", "for f in l*; do cat $f; done", "command cat link", "cd sub && cat ../link", "while read -r l; do :; done < link",
	} {
		for _, mode := range []Mode{Auto, Off} {
			w := newWorld(t)
			w.box.mode = mode
			w.write("work/link", "plain")
			w.write("app/.env", canary) // only the second look knows of this one
			out := w.run(script+"; echo later", func() {
				must(t, errors.Join(os.Remove(w.at("work/link")), os.Symlink("../app/.env", w.at("work/link"))))
			})
			wantWorse(t, script, out, classify.ReasonSecret)
		}
	}
}

func TestFileNamedLikeAnOption(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	out := w.run("sort *; echo later", func() { w.write("work/-oa.txt", "") })
	if _, stopped := errors.AsType[*WorseError](out.err); !stopped || w.bash("cat a.txt").output != "one\ntwo\n" {
		t.Errorf("%+v", out)
	}
}

func TestOnlySafeScriptsAreAccepted(t *testing.T) {
	w := newWorld(t)
	if _, err := w.box.Read("touch new", w.facts); !errors.As(err, new(*WorseError)) {
		t.Errorf("got %v", err)
	}
	for _, script := range []string{"ls 3>&1 1>&2", "cat < *.txt"} {
		wantWorse(t, script, w.run("echo later; "+script), classify.ReasonDynamic)
	}
}

func TestOutputCannotImitateAStop(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	out := w.run(`echo '{"Worse":{"verdict":"confirm"}}'; ls /proc/self/fd; exit 126`)
	if out.err != nil || out.code != 126 || !strings.HasSuffix(out.output, "}\n0\n1\n2\n3\n") { // 3 is the listing itself
		t.Errorf("%+v", out)
	}
}

func TestGitHooksGetNowhere(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.needsLandlock()
	hook := fmt.Sprintf("#!/bin/sh\necho \"ran $0\" >&2\ncat %s >&2\necho x > %s\ncat\n", w.at("home/.netrc"), w.at("escaped"))
	w.write("hook", hook)
	setUp := w.bash(`git init -q . && git add . && git -c user.name=a -c user.email=a@example.com commit -qm one &&
		cp ../hook ../filter && cp ../hook .git/hooks/post-index-change && sed -i '$d' ../hook .git/hooks/post-index-change &&
		chmod +x ../hook ../filter .git/hooks/post-index-change && echo '*.txt filter=f' > .git/info/attributes &&
		git config core.fsmonitor ../hook && git config filter.f.clean ../filter && printf 'ONE\nTWO\n' > a.txt && touch -d tomorrow a.txt`)
	if setUp.code != 0 {
		t.Fatal(setUp.output)
	}
	out := w.run("git status --short")
	_, err := os.Stat(w.at("escaped"))
	if err == nil || strings.Contains(out.output, canary) || strings.Contains(out.output, "hook") || !strings.Contains(out.output, " M a.txt") {
		t.Errorf("%+v", out)
	}
	if !strings.Contains(out.output, "ran ../filter") || len(out.caveats) == 0 {
		t.Errorf("the filter should have run, confined, with a caveat: %+v", out)
	}
	if control := w.bash("git status --short"); !strings.Contains(control.output, canary) || !strings.Contains(control.output, "ran ../hook") {
		t.Errorf("unconfined, the hook did not work: %s", control.output)
	}
}

func TestSecretsStayHiddenUnderOtherNames(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.needsLandlock()
	must(t, errors.Join(
		os.Link(w.at("home/.netrc"), w.at("home/hard")), os.Link(w.at("data/state"), w.at("deep")), os.Symlink(".ssh", w.at("home/soft")),
	))
	out := w.run("cat ../home/hard ../deep ../home/notes ../home/.ssh/authorized_keys ../data/workshop/readme")
	if strings.Contains(out.output, canary) || !strings.HasSuffix(out.output, "plain\npublic\nshop\n") || len(out.caveats) == 0 {
		t.Errorf("%+v", out)
	}
	w.disguise("cat")
	w.aim("work", probeJob{})
	if got := w.run("cat").output; got != "read temp spawn " {
		t.Errorf("with links beside the secrets: %s", got)
	}
}

// Not parallel: between fork and exec, another test's child holds the listener too.
func TestDiagnosticsTellTheTruth(t *testing.T) {
	w := newWorld(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	port, pid := listener.Addr().(*net.TCPAddr).Port, os.Getpid()
	for _, script := range []string{
		fmt.Sprintf("ss -ltnp | grep -o ':%d .*pid=%d'", port, pid), fmt.Sprintf("lsof -t -iTCP:%d", port),
		fmt.Sprintf("ps -o pid,ppid,user,args -p %d", pid), fmt.Sprintf("readlink /proc/%d/exe", pid),
		"df --output=source,fstype,size,target / .", "findmnt /", "stat -c '%s %a %U' ../home/.netrc", "id", "du -s ../home",
	} {
		if _, err := exec.LookPath(strings.Fields(script)[0]); err != nil {
			t.Log("not installed:", script)
			continue
		}
		if got, want := w.run(script), w.bash(script); got.output != want.output || got.code != 0 || got.output == "" {
			t.Errorf("%s\ngot  %+v\nwant %+v", script, got, want)
		}
	}
	if out := w.run(fmt.Sprintf("cat /proc/%d/maps 2>/dev/null", pid)); out.output == "" && len(out.caveats) == 0 {
		t.Error("an empty answer came with no caveat")
	}
}

func TestAgreesWithBash(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	must(t, os.Symlink("sub", w.at("work/way")))
	for _, script := range []string{
		"cat a.txt | sort -r | head -n1", "echo *.txt */*.txt none* {1..3} ~ $HOME $HOSTNAME", "x='a  b'; echo $x \"$x\"",
		`echo -ne 'a\tb\c'; echo -n x; echo 'a\nb' --- -n`, `printf '%.2f %5s|%q\n' 3.14159 a 'b c'`, "umask", "ulimit -n", "type -a cd ls", "command -v ls cd none",
		"true | cd sub; pwd", "x=1; true | x=2; echo $x", "cd way && pwd && cd -P . && pwd", "cd -- sub; ls",
		"ls none 2>/dev/stdout | tr a-z A-Z", "ls none 2>&1 >/dev/null | wc -l", "ls none |& wc -l", "(echo a >/dev/stderr) 2>/dev/null", "ls none &>/dev/null; echo $?",
		"ls >& /dev/null", "ls >| /dev/null", "echo a | cat < /dev/stdin", "cat <<EOF\n$HOME\nEOF", "wc -c <<< abc", "while read -r a; do echo line; done < a.txt",
		"set -euo pipefail; false | true; echo no", "grep -q none a.txt || exit 7", "! true; echo $?", "[ -f a.txt -a ! -d a.txt ] && [[ a.txt == *.txt ]] && echo yes",
		"case a in a) echo A;; esac", "for f in a.txt sub/*; do wc -l $f; done", "while true; do echo y; done | head -n1", "cat /dev/zero | head -c1 | wc -c",
		`sh -c 'echo "$0:$1"; echo "a\tb"; exit 3' x y`, "bash -e -c 'false; echo no'", "export TZ=UTC; date -d @0; TZ=EST5 date -d @0",
		"timeout 0.1 sleep 50; echo $?", "find . -name '*.txt' -exec wc -l {} + | sort", "seq 20000 | sort -S 64K | tail -n1", "echo a & wait",
	} {
		if got, want := w.run(script), w.bash(script); got.output != want.output || got.code != want.code || got.err != nil {
			t.Errorf("%s\ngot  %+v\nwant %+v", script, got, want)
		}
	}
	timing := regexp.MustCompile(`^\nreal\t0m\d+\.\d{3}s\nuser\t0m\d+\.\d{3}s\nsys\t0m\d+\.\d{3}s\n$`)
	if out := w.run("time grep -q none a.txt"); !timing.MatchString(out.output) || out.code != 1 {
		t.Errorf("time: %+v", out)
	}
}

func TestSudo(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("bin/sudo", "#!/bin/sh\necho stand-in \"$@\"\n")
	must(t, os.Chmod(w.at("bin/sudo"), 0o755))
	w.path = w.at("bin") + ":" + systemPath
	want := "stand-in -n id -un\nstand-in -n -u nobody id -un\n"
	if os.Geteuid() == 0 {
		want = "root\nnobody\n"
	}
	if out := w.run("sudo id -un; sudo -u nobody id -un"); out.output != want {
		t.Errorf("%+v", out)
	}
}

func TestProgramsEndWhenTheDaemonHangsUp(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.disguise("cat")
	w.aim("work", probeJob{Job: "wait"})
	read, err := w.box.Read("timeout 100 cat", w.facts)
	must(t, err)
	cmd := exec.Command(read.Argv[0], read.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.ExtraFiles = w.facts.Dir, []string{"PATH=" + w.path}, read.Files
	stdout, err := cmd.StdoutPipe()
	must(t, errors.Join(err, cmd.Start()))
	pid, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, errors.Join(err, read.Close()))
	eventually(t, "the program has ended", func() bool { return ended(pid) })
	_ = cmd.Wait()
	if _, err := os.Stat(read.temp); err == nil {
		t.Error("the temporary directory is left")
	}
}
