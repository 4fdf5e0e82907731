package runner

import (
	"context"
	"errors"
	"os"
	"slices"
	"testing"
	"time"
)

// startWaitingJob leaves a job running until a file named go appears in dir.
func startWaitingJob(t *testing.T, local *Local, dir string) Request {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	request := Request{
		Script: `cat; until [ -e go ] || [ $SECONDS -gt 100 ]; do sleep 0.05; done; echo "it's done" >/dev/stderr; exit 4`,
		Mode:   Detached, Job: "upgrade", Dir: dir, Stdin: []byte("begun\n"), Timeout: time.Nanosecond,
		Live: func(Output) { cancel() },
	}
	if result, err := local.Run(ctx, request); !errors.Is(err, context.Canceled) || result.Job != "upgrade" || result.Output.Head != "begun\n" {
		t.Fatalf("got %+v, %v", result, err)
	}
	request.Live = nil
	return request
}

func TestDetachedRunOutlivesItsCallerAndRunsOnce(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	request := startWaitingJob(t, &Local{JobsDir: dir + "/jobs"}, dir)

	restarted := &Local{JobsDir: dir + "/jobs"}
	if _, err := restarted.Run(t.Context(), request); err == nil {
		t.Error("the job started twice")
	}
	if !slices.Equal(restarted.Jobs(), []string{"upgrade"}) || restarted.Forget("upgrade") == nil {
		t.Error("a running job must stay listed")
	}
	if err := os.WriteFile(dir+"/go", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if result, err := restarted.Await(t.Context(), request); err != nil || result.ExitCode != 4 || result.Output.Head != "begun\nit's done\n" {
		t.Errorf("got %+v, %v", result, err)
	}
	if err := restarted.Forget("upgrade"); err != nil {
		t.Fatal(err)
	}
	if _, err := restarted.Await(t.Context(), request); !errors.Is(err, ErrNoJob) {
		t.Errorf("got %v", err)
	}
}

func TestKilledJobIsReportedLost(t *testing.T) {
	t.Parallel()
	local := &Local{JobsDir: t.TempDir()}
	request := startWaitingJob(t, local, t.TempDir())
	local.Kill(request.Job)
	if result, err := local.Await(t.Context(), request); !errors.Is(err, ErrJobLost) || result.Output.Head != "begun\n" {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestLaunchThroughAScope(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	argv := []string{"/bin/sh", "-c", `echo $$ >pid`}
	if err := launch([]string{findProgram("false")}, argv, dir, nil, Request{Dir: dir}); err == nil {
		t.Error("a scope that fails must be reported, so that setsid takes over")
	}
	if err := launch([]string{findProgram("env")}, argv, dir, nil, Request{Dir: dir}); err != nil {
		t.Error(err)
	}
}
