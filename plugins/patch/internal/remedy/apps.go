package remedy

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/plugins/patch/internal/pkgs"
	"github.com/pipe-chatops/pipe/plugins/patch/internal/scan"
	"github.com/pipe-chatops/pipe/sdk"
)

// bump is a dependency and the least version that has all its compatible fixes.
type bump struct {
	pkgs.Package
	to string
}

// tool is how a package manager rewrites its lockfile without installing anything.
type tool struct {
	language string
	// files change besides the lockfile.
	files  []string
	env    []string
	script func(bumps []bump) string
}

func tools() map[pkgs.Manager]tool {
	corepack := []string{"COREPACK_ENABLE_DOWNLOAD_PROMPT=0", "COREPACK_ENABLE_AUTO_PIN=0", "YARN_ENABLE_SCRIPTS=0", "YARN_ENABLE_GLOBAL_CACHE=1"}
	named := func(program string) func([]bump) string {
		return func(bumps []bump) string { return program + spell(bumps, func(b bump) string { return b.Name }) }
	}
	python := func(name string) string {
		return "python -m venv /tmp/tool && /tmp/tool/bin/pip install -q " + name + " && /tmp/tool/bin/" + name
	}
	return map[pkgs.Manager]tool{
		pkgs.Npm:    {"node", []string{"package.json"}, nil, npmScript},
		pkgs.Pnpm:   {"node", []string{"package.json"}, corepack, named("corepack pnpm update --lockfile-only --ignore-scripts --ignore-pnpmfile --depth Infinity")},
		pkgs.Yarn:   {"node", []string{"package.json"}, corepack, named("corepack yarn up --recursive --mode=update-lockfile")},
		pkgs.Poetry: {"python", nil, nil, named(python("poetry") + " update --lock --no-plugins --no-interaction")},
		pkgs.Uv: {"python", nil, nil, func(bumps []bump) string {
			return python("uv") + " lock --no-build" + spell(bumps, func(b bump) string { return "--upgrade-package=" + b.Name })
		}},
		pkgs.GoModules: {"go", []string{"go.sum"}, []string{"GOPATH=/tmp/go", "GOWORK=off"}, func(bumps []bump) string {
			return "go get" + spell(bumps, func(b bump) string { return b.Name + "@v" + b.to })
		}},
		pkgs.Cargo: {"rust", nil, []string{"CARGO_HOME=/tmp/cargo"}, func(bumps []bump) string {
			return "cargo update" + spell(bumps, func(b bump) string { return "--package=" + b.Name + "@" + b.Version })
		}},
		pkgs.Composer: {"composer", nil, nil, named("composer update --no-install --no-scripts --no-plugins --no-interaction --ignore-platform-req='ext-*' --with-dependencies")},
		pkgs.Bundler:  {"ruby", nil, []string{"BUNDLE_FROZEN=false", "GEM_HOME=/tmp/gems"}, named("bundle lock --conservative --update")},
	}
}

// spell returns a quoted word for each bump, each after a space.
func spell(bumps []bump, word func(bump) string) string {
	list := make([]string, len(bumps))
	for i, b := range bumps {
		list[i] = word(b)
	}
	return " " + words(distinct(list)...)
}

// npmScript moves the exact pins that npm update would respect. It looks for
// them itself, since redaction hides the range of a package named like a secret.
func npmScript(bumps []bump) string {
	const flags = " --package-lock-only --ignore-scripts --no-audit --no-fund --no-update-notifier"
	var script, pins string
	for _, b := range bumps {
		if b.Direct {
			pin := fmt.Sprintf(`"%s" *: *"%s"`, literal(b.Name), literal(b.Version))
			pins += fmt.Sprintf("grep -Eq %s package.json && set -- \"$@\" %s\n", sdk.Quote(pin), sdk.Quote(b.Name+"@"+b.to))
		}
	}
	if pins != "" {
		script = pins + `[ $# = 0 ] || npm install --save-exact` + flags + ` "$@" || exit` + "\n"
	}
	return script + "npm update" + flags + spell(bumps, func(b bump) string { return b.Name })
}

func (p *Planner) planApp(subject scan.Subject) {
	bumps, breaking := compatibleBumps(subject)
	if len(breaking) > 0 {
		p.skip(subject, "a fix for "+show.List(breaking, 5)+" is only in a version that may break the application")
	}
	if len(bumps) == 0 {
		return
	}
	dir := path.Dir(subject.Name)
	var step sdk.Action
	switch t, known := tools()[subject.Manager]; {
	case subject.Manager == pkgs.Pip:
		step = command(repinScript(subject.Name, bumps), dir)
	case !known:
		p.skip(subject, "Pipe does not rewrite the lockfiles of "+string(subject.Manager))
		return
	case p.NoDocker != "":
		p.skip(subject, "its package manager runs in a container. "+p.NoDocker)
		return
	default:
		step = sdk.Action{Target: sdk.HostTarget, Container: &sdk.Container{
			Image: p.Images[t.language], Command: []string{"sh", "-c", t.script(bumps)}, Env: t.env, Dir: dir, Timeout: longStep,
		}}
		for _, file := range append(t.files, path.Base(subject.Name)) {
			step.Safeguards.Backups = append(step.Safeguards.Backups, path.Join(dir, file))
		}
	}
	var names []string
	for _, b := range bumps {
		names = append(names, b.Name)
	}
	if p.add(subject, Part{Does: "bump " + show.List(distinct(names), 8), Steps: []sdk.Action{step}}) {
		p.bumped = append(p.bumped, dir)
	}
}

func compatibleBumps(subject scan.Subject) (bumps []bump, breaking []string) {
	ecosystem, wanted := subject.Ecosystem, map[string]bump{}
	for _, f := range subject.Fixable() {
		key := f.Package.Name + " " + f.Package.Version
		if !ecosystem.SameLine(f.Package.Version, f.Fix) {
			breaking = append(breaking, f.Package.Name)
		} else if ecosystem.Compare(f.Fix, cmp.Or(wanted[key].to, f.Package.Version)) > 0 {
			wanted[key] = bump{f.Package, f.Fix}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		bumps = append(bumps, wanted[key])
	}
	return bumps, distinct(breaking)
}

// repinScript edits in place, since what the plugin has read of the file is redacted.
func repinScript(file string, bumps []bump) string {
	script := []string{"sed", "-i", "-E"}
	for _, b := range bumps {
		script = append(script, "-e", fmt.Sprintf(`s/^( *%s *(\[[^]]*\])? *== *)%s([[:space:];#]|$)/\1%s\3/`, literal(b.Name), literal(b.Version), b.to))
	}
	return words(append(script, file)...)
}

func within(name, dir string) bool { return strings.HasPrefix(name+"/", dir+"/") }
