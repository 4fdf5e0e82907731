//go:build linux

package sandbox

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/security/classify"
	"github.com/pipe-chatops/pipe/security/sandbox/internal/confine"
)

const everything = "read secret data environ temp create append via-proc truncate blind-truncate chmod touch remove " +
	"tcp unix datagram spawn signal owner limit renice "

// probeJob is the probe's probe.json.
type probeJob struct {
	Job, Root, TCP string
	Victim, Size   int
}

// aim starts the listeners and the process that the probe in dir will try.
func (w *world) aim(dir string, job probeJob) {
	job.Root = w.root
	if job.Job == "" {
		victim := exec.Command("sleep", "300")
		victim.Env = []string{"SECRET=" + canary}
		must(w, victim.Start())
		w.Cleanup(func() { _, _ = victim.Process.Kill(), victim.Wait() })
		tcp, err := net.Listen("tcp", "127.0.0.1:0")
		must(w, err)
		stream, err := net.Listen("unix", w.at("stream"))
		must(w, err)
		datagram, err := net.ListenPacket("unixgram", w.at("datagram"))
		must(w, err)
		w.Cleanup(func() { _, _, _ = tcp.Close(), stream.Close(), datagram.Close() })
		job.Victim, job.TCP = victim.Process.Pid, tcp.Addr().String()
		for _, name := range []string{"stream", "datagram", "work", "work/a.txt"} {
			must(w, os.Chmod(w.at(name), 0o777)) // so that only the sandbox stands in the way
		}
	}
	data, err := json.Marshal(job)
	must(w, err)
	w.write(dir+"/probe.json", string(data))
}

// programWith returns a safe command that the classifier gives the profile.
func programWith(t *testing.T, want classify.Profile) string {
	command := map[classify.Profile]string{classify.ProfileRead: "cat", classify.ProfileQuery: "systemctl status", classify.ProfileTrusted: "ss -p"}[want]
	if _, got := classify.Program(strings.Fields(command), classify.Facts{}); got != want {
		t.Fatalf("%s has the profile %s", command, got)
	}
	return command
}

func probeAs(t *testing.T, w *world, profile classify.Profile, wrap string) string {
	command := programWith(t, profile)
	w.disguise(strings.Fields(command)[0])
	w.aim("work", probeJob{})
	out := w.run(fmt.Sprintf(wrap, command))
	must(t, out.err)
	return out.output
}

func TestProfiles(t *testing.T) {
	t.Parallel()
	for profile, want := range map[classify.Profile]string{
		classify.ProfileRead:    "read temp spawn ",
		classify.ProfileQuery:   "read secret temp tcp unix datagram spawn ",
		classify.ProfileTrusted: everything, // which shows that each attempt can succeed
	} {
		for _, abi := range []int{1, 2, confine.Detect().Landlock} {
			w := newWorldOn(t, Auto, confine.Kernel{Landlock: min(abi, confine.Detect().Landlock), Seccomp: true})
			w.needsLandlock()
			if got := probeAs(t, w, profile, "%s"); got != want {
				t.Errorf("%s with ABI %d\ngot  %s\nwant %s", profile, abi, got, want)
			}
		}
	}
}

func TestWrappersKeepTheProfile(t *testing.T) {
	t.Parallel()
	wrappers := []string{"timeout 50 %s", "nice %s", "env LANG=C %s", "sh -c '%s'", "command %s", "timeout 50 bash -c '%s'"}
	if os.Geteuid() == 0 {
		wrappers = append(wrappers, "sudo %s", "sudo -u nobody %s", "timeout 50 sudo -n %s", "nice -n 5 sudo %s", "sudo -u nobody sh -c '%s'")
	}
	for _, wrap := range wrappers {
		w := newWorld(t)
		w.needsLandlock()
		if got := probeAs(t, w, classify.ProfileRead, wrap); got != "read temp spawn " {
			t.Errorf("%s: %s", wrap, got)
		}
	}
}

func TestTrustDoesNotSpread(t *testing.T) {
	t.Parallel()
	for _, wrap := range []string{"sh -c 'ss -p >/dev/null 2>&1; %s'", "timeout 50 sh -c 'ss -p >/dev/null 2>&1; %s'"} {
		w := newWorld(t)
		w.needsLandlock()
		if got := probeAs(t, w, classify.ProfileRead, wrap); !strings.HasPrefix(got, "read ") || strings.Contains(got, "append") {
			t.Errorf("%s: %s", wrap, got)
		}
	}
}

func TestWithoutLandlock(t *testing.T) {
	t.Parallel()
	bare := confine.Kernel{Seccomp: true}
	if _, err := newSandbox(Config{Mode: Required, Program: built(ProgramName)}, bare); err == nil {
		t.Error("required went on without Landlock")
	}
	w := newWorldOn(t, Auto, bare)
	if status := w.box.Status(); status.Full || !strings.Contains(status.Summary, "no Landlock") {
		t.Errorf("status %+v", status)
	}
	got := probeAs(t, w, classify.ProfileRead, "%s")
	for _, refused := range []string{"chmod", "truncate", "tcp", "unix", "signal"} {
		if strings.Contains(got, refused) || !strings.HasPrefix(got, "read ") {
			t.Errorf("%s: %s", refused, got)
		}
	}
	if w.box.mounts() {
		out := w.run("head ../data/workshop/readme")
		if got != "read temp spawn " || out.output != "shop\n" || len(out.caveats) == 0 {
			t.Errorf("on read-only mounts: %s; %+v", got, out)
		}
	}
}

func TestOffConfinesNothing(t *testing.T) {
	t.Parallel()
	w := newWorldOn(t, Off, confine.Detect())
	if got := probeAs(t, w, classify.ProfileRead, "%s"); got != everything || w.box.Status().Full {
		t.Errorf("got %s", got)
	}
}

func TestBadConfig(t *testing.T) {
	for want, config := range map[string]Config{"auto, required or off": {Mode: "on"}, "make build": {Program: built("absent")}} {
		if _, err := New(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v", config, err)
		}
	}
}
