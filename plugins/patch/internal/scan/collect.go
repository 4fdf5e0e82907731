package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/plugins/patch/internal/pkgs"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

const (
	maxText      = 24 << 20
	maxLockfiles = 200
)

// Reader reads through the gate, and fails where that would ask or change something.
type Reader struct{ Call *sdk.Call }

func (r Reader) step(ctx context.Context, a sdk.Action) (sdk.Result, error) {
	outcome := r.Call.Do(ctx, sdk.Plan{Steps: []sdk.Action{a}, ReadOnly: true, Quiet: true})
	if outcome.Last().Truncated {
		return sdk.Result{}, fmt.Errorf("it is over %d MiB", maxText>>20)
	}
	return outcome.Last(), outcome.Err()
}

// Try runs a script, whatever its exit code.
func (r Reader) Try(ctx context.Context, target, script string) (sdk.Result, error) {
	shell := &sdk.Shell{Script: script, MaxOutput: maxText}
	if target == sdk.HostTarget {
		shell.Dir = "/"
	}
	return r.step(ctx, sdk.Action{Target: target, Command: shell})
}

// Run returns the output of a script that succeeds.
func (r Reader) Run(ctx context.Context, target, script string) (string, error) {
	result, err := r.Try(ctx, target, script)
	if err == nil && result.ExitCode != 0 {
		// The output stays out: it could be a stranger's, and may reach the model.
		err = fmt.Errorf("%s exited with code %d", script, result.ExitCode)
	}
	return result.Output, err
}

// File returns a file of the server's.
func (r Reader) File(ctx context.Context, name string) (string, error) {
	result, err := r.step(ctx, sdk.Action{Target: sdk.HostTarget, ReadFile: &sdk.ReadFile{Path: name, MaxBytes: maxText}})
	return result.Output, err
}

// NeedsSudo reports whether commands on a target run as someone other than root.
func (r Reader) NeedsSudo(ctx context.Context, target string) bool {
	id, _ := r.Run(ctx, target, "id -u")
	return !slices.Contains(strings.Split(id, "\n"), "0")
}

// collect lists the subjects in scope, with their packages.
func (s *Scanner) collect(ctx context.Context, scope Scope, report *Report) error {
	wants := func(kind Kind) bool { return scope == "" || Kind(scope) == kind }
	var subjects []Subject
	if wants(Server) {
		subjects = append(subjects, Subject{Kind: Server})
	}
	if wants(Apps) || wants(Images) {
		workshop, err := server.QueryWorkshop.Ask(ctx, s.Call)
		var containers []server.Container
		if report.NoDocker = workshop.NoDocker; err == nil && workshop.NoDocker == "" {
			containers, err = server.QueryContainers.Ask(ctx, s.Call)
		}
		if wants(Apps) {
			subjects = append(subjects, s.findLockfiles(ctx, containers, workshop.Dir)...)
		}
		if wants(Images) && err != nil {
			subjects = append(subjects, Subject{Kind: Images, Unknown: show.Why(err)})
		} else if wants(Images) {
			subjects = append(subjects, RunningImages(containers)...)
		}
	}
	if wants(Targets) || scope.IsTarget() {
		targets := slices.DeleteFunc(s.sshTargets(ctx), func(t Subject) bool { return !scope.Covers(t) })
		if scope.IsTarget() && len(targets) == 0 {
			return fmt.Errorf("%q is not server, apps, images, targets or the name of an SSH target; /targets lists those", string(scope))
		}
		subjects = append(subjects, targets...)
	}
	var group errgroup.Group
	group.SetLimit(4)
	for i := range subjects {
		if subject := &subjects[i]; subject.Unknown == "" {
			group.Go(func() error { s.read(ctx, subject); return nil })
		}
	}
	report.Subjects = subjects
	return group.Wait()
}

func (s *Scanner) sshTargets(ctx context.Context) (subjects []Subject) {
	targets, err := server.QueryTargets.Ask(ctx, s.Call)
	if err != nil {
		return []Subject{{Kind: Targets, Unknown: show.Why(err)}}
	}
	for _, target := range targets {
		if target.Kind == "ssh" {
			subjects = append(subjects, Subject{Kind: Targets, Name: target.Name})
		}
	}
	return subjects
}

// RunningImages returns a subject, not yet read, for each image that a lasting container runs.
func RunningImages(containers []server.Container) (subjects []Subject) {
	for _, c := range containers {
		if c.State != "running" || c.OneOff || strings.HasPrefix(c.Name, "pipe-task-") {
			continue
		}
		i := slices.IndexFunc(subjects, func(s Subject) bool { return s.Name == c.Image && s.Containers[0].ImageID == c.ImageID })
		if i < 0 {
			i, subjects = len(subjects), append(subjects, Subject{Kind: Images, Name: c.Image})
		}
		subjects[i].Containers = append(subjects[i].Containers, c)
	}
	return subjects
}

// findLockfiles leaves out the workshop, whose projects are experiments or strangers' code.
func (s *Scanner) findLockfiles(ctx context.Context, containers []server.Container, workshop string) (subjects []Subject) {
	roots := slices.Clone(s.AppDirs)
	directory, _ := server.QueryDirectory.Ask(ctx, s.Call) // It only adds places.
	for _, entry := range directory {
		if slices.Contains([]string{"app", "repo", "site", "compose"}, entry.Kind) {
			roots = append(roots, entry.Path)
		}
	}
	for _, c := range containers {
		for _, file := range c.ComposeFiles {
			roots = append(roots, path.Dir(file))
		}
	}
	var words []string
	for _, root := range slices.Compact(slices.Sorted(slices.Values(roots))) {
		if PlainPath(root) && root != "/" {
			words = append(words, sdk.Quote(root+"/"))
		}
	}
	if len(words) == 0 {
		return nil
	}
	result, err := Reader{s.Call}.Try(ctx, sdk.HostTarget, "find "+strings.Join(words, " ")+
		` -mindepth 1 -maxdepth 4 '(' -name '.*' -o -name node_modules -o -name vendor -o -name site-packages -o -path '*/go/pkg' ')' -prune -o -type f '(' -name `+
		strings.Join(pkgs.LockfileNames(), " -o -name ")+" ')' -print")
	if err != nil {
		return []Subject{{Kind: Apps, Unknown: show.Why(err)}}
	}
	var gap string
	for _, line := range slices.Compact(slices.Sorted(slices.Values(strings.Split(result.Output, "\n")))) {
		switch {
		case line == "" || strings.HasSuffix(line, "No such file or directory") || workshop != "" && strings.HasPrefix(line, workshop+"/"):
		case !PlainPath(line):
			gap = "some directories cannot be read, or have unusual names"
		case len(subjects) == maxLockfiles:
			gap = fmt.Sprintf("there are over %d lockfiles; narrow plugins.patch.app_dirs", maxLockfiles)
		default:
			subjects = append(subjects, Subject{Kind: Apps, Name: line})
		}
	}
	if gap != "" {
		subjects = append(subjects, Subject{Kind: Apps, Unknown: gap})
	}
	return subjects
}

// PlainPath reports whether a path is absolute, clean and free of what a shell or a reader could mistake.
func PlainPath(name string) bool {
	return path.IsAbs(name) && path.Clean(name) == strings.TrimSuffix(name, "/") && !strings.ContainsAny(name, "\"'`$\\;&|<>*?[]{}!") &&
		!strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r == 0x7f })
}

func (s *Scanner) read(ctx context.Context, subject *Subject) {
	read := s.readSystem
	if subject.Kind == Apps {
		read = s.readLockfile
	}
	list, err := read(ctx, subject)
	subject.Ecosystem, subject.packages = list.Ecosystem, list.Packages
	switch {
	case err != nil:
		subject.Unknown = show.Why(err)
	case list.Unreadable > 0:
		subject.Unknown = show.Count(list.Unreadable, "package") + " had no usable name or exact version"
	}
}

func (s *Scanner) readLockfile(ctx context.Context, subject *Subject) (list pkgs.List, err error) {
	text, err := Reader{s.Call}.File(ctx, subject.Name)
	if err == nil {
		list, subject.Manager, err = pkgs.ParseLockfile(path.Base(subject.Name), text)
	}
	return list, err
}

func (s *Scanner) readSystem(ctx context.Context, subject *Subject) (pkgs.List, error) {
	reader, target, prefix := Reader{s.Call}, cmp.Or(subject.Name, sdk.HostTarget), ""
	if subject.Kind == Images {
		target, prefix = sdk.HostTarget, "docker exec "+sdk.Quote(subject.Containers[0].Name)+" "
	}
	release, err := reader.Run(ctx, target, prefix+"cat /etc/os-release")
	if err != nil {
		return pkgs.List{}, err
	}
	system, err := pkgs.Identify(release)
	if err != nil {
		return pkgs.List{}, err
	}
	subject.Manager, subject.Sudo = system.Manager, subject.Kind != Images && reader.NeedsSudo(ctx, target)
	output, err := reader.Run(ctx, target, prefix+system.ListCommand())
	if err != nil {
		return pkgs.List{}, err
	}
	list := system.Parse(output, subject.Kind == Images)
	if len(list.Packages) == 0 {
		return list, errors.New("its package database lists nothing")
	}
	return list, nil
}
