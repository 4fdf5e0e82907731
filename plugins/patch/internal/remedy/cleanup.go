package remedy

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/plugins/patch/internal/pkgs"
	"github.com/pipe-chatops/pipe/plugins/patch/internal/scan"
	"github.com/pipe-chatops/pipe/sdk"
)

const (
	// rollbackLife outlasts the journal entry that could ask for the image.
	rollbackLife = 15 * 24 * time.Hour
	notCleaned   = "Not cleaned: "
)

// Cleanup returns the step that frees space, if there is anything that it could
// clean. One failure in it does not stop the rest; see NotCleaned.
func Cleanup(ctx context.Context, reader scan.Reader, docker bool, now time.Time) (sdk.Action, bool) {
	var lines []string
	add := func(what, script string) { lines = append(lines, script+" || "+words("echo", notCleaned+what)) }
	root := asRoot(reader.NeedsSudo(ctx, sdk.HostTarget))
	cleaners := []struct{ program, what, script string }{
		{"apt-get", "downloaded packages", root + "apt-get clean"},
		{"dnf", "downloaded packages", root + "dnf clean packages"},
		{"apk", "downloaded packages", root + "apk cache clean"},
		{"npm", "npm's cache", "npm cache clean --force"},
		{"pip3", "pip's cache", "pip3 cache purge"},
		{"yarn", "Yarn's cache", "yarn cache clean"},
		{"composer", "Composer's cache", "composer clear-cache --no-interaction"},
	}
	var probe []string
	for _, c := range cleaners {
		probe = append(probe, "command -v "+c.program)
	}
	found, _ := reader.Try(ctx, sdk.HostTarget, strings.Join(probe, "; "))
	has := func(program string) bool {
		return slices.ContainsFunc(strings.Fields(found.Output), func(name string) bool { return path.Base(name) == program })
	}
	for _, c := range cleaners {
		if has(c.program) {
			add(c.what, c.script)
		}
	}
	if has("apt-get") {
		if kernels := unneededKernels(ctx, reader); len(kernels) > 0 {
			add("old kernels", root+"env DEBIAN_FRONTEND=noninteractive apt-get -q -y -o DPkg::Lock::Timeout=300 purge "+words(kernels...))
		}
	}
	if docker {
		if expired := expiredRollbacks(ctx, reader, now); len(expired) > 0 {
			add("images kept for /undo", "docker rmi "+words(expired...))
		}
		add("untagged images", "docker image prune -f")
		add("Docker's build cache", "docker builder prune -f --filter until=24h")
	}
	return command(strings.Join(lines, "\n"), "/"), len(lines) > 0
}

// NotCleaned lists what the step failed to clean, from its output.
func NotCleaned(output string) (failed []string) {
	for line := range strings.Lines(output) {
		if what, ok := strings.CutPrefix(strings.TrimSpace(line), notCleaned); ok {
			failed = append(failed, what)
		}
	}
	return failed
}

// unneededKernels are those that apt would remove by itself, and never the running one.
func unneededKernels(ctx context.Context, reader scan.Reader) (names []string) {
	running, err := reader.Run(ctx, sdk.HostTarget, "uname -r")
	if err != nil {
		return nil
	}
	// 6.1.0-18-amd64 also owns linux-headers-6.1.0-18-common.
	build := strings.TrimRight(strings.TrimSuffix(strings.TrimSpace(running), "-amd64"), "abcdefghijklmnopqrstuvwxyz-")
	simulated, _ := reader.Run(ctx, sdk.HostTarget, "apt-get -s autoremove")
	for line := range strings.Lines(simulated) {
		fields := strings.Fields(line)
		if len(fields) > 1 && fields[0] == "Remv" && pkgs.IsKernelBuild(fields[1]) && !strings.Contains(fields[1], build) {
			names = append(names, fields[1])
		}
	}
	return names
}

func expiredRollbacks(ctx context.Context, reader scan.Reader, now time.Time) (names []string) {
	listed, _ := reader.Run(ctx, sdk.HostTarget, words("docker", "images", "--format", "{{.Repository}}:{{.Tag}}", rollbackPrefix+"*"))
	for name := range strings.FieldsSeq(listed) {
		kept, err := time.Parse(rollbackTime, splitImage(name).tag)
		if err == nil && now.Sub(kept) > rollbackLife && strings.HasPrefix(name, rollbackPrefix) && imagePattern().MatchString(name) {
			names = append(names, name)
		}
	}
	return names
}
