package fuse

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"go.yaml.in/yaml/v3"

	"github.com/pipe-chatops/pipe/fuse/internal/files"
	"github.com/pipe-chatops/pipe/fuse/internal/shell"
	"github.com/pipe-chatops/pipe/security/paths"
)

const maxSyntaxChecks = 20

// composeConfig prefers the Compose plugin and falls back to the older program.
const composeConfig = `if docker compose version >/dev/null 2>&1; then docker compose -f %[1]s config -q
elif command -v docker-compose >/dev/null; then docker-compose -f %[1]s config -q
else exit 127; fi`

// verifyMounts also fails for a missing device, of which findmnt only warns
// although the next boot would stop at it.
const verifyMounts = `findmnt --verify || exit
findmnt --fstab --raw --noheadings -o SOURCE,OPTIONS | while read -r source options; do
	case ,$options, in *,nofail,* | *,noauto,*) continue ;; esac
	case $source in /dev/*) [ -e "$source" ] || { echo "$source does not exist, and is not marked nofail"; exit 1; } ;; esac
done`

// planValidators adds a check for each kind of file that the change touches.
func (p *planner) planValidators(ctx context.Context) {
	var seen []string
	for _, s := range p.Work.Files {
		for _, server := range servers() {
			if server.owns(s.Path) && !slices.Contains(seen, server.units[0]) {
				seen = append(seen, server.units[0])
				p.planServerConfig(ctx, server)
			}
		}
		if !s.AttributesOnly && s.Kind != files.Directory && len(p.Work.Checks) < maxSyntaxChecks {
			p.planFileValidator(ctx, s)
		}
	}
}

func (p *planner) planFileValidator(ctx context.Context, s snapshot) {
	name := path.Base(s.Path)
	switch {
	case s.Path == "/etc/sudoers" || paths.Within(s.Path, "/etc/sudoers.d"):
		p.addValidator(ctx, p.validator("visudo -c", ""))
	case s.Path == "/etc/fstab":
		p.addValidator(ctx, p.validator("findmnt --verify", verifyMounts))
	case paths.IsComposeFile(s.Path) && strings.Count(name, ".") > 1:
		p.note("Unchecked: compose config of %s, which may be valid only on top of another file.", s.Path)
	case paths.IsComposeFile(s.Path):
		p.addValidator(ctx, check{
			Name: "compose config of " + s.Path, Needs: "docker", Dir: path.Dir(s.Path),
			Script: fmt.Sprintf("[ -e %s ] || exit 0\n", shell.Quote(name)) + fmt.Sprintf(composeConfig, shell.Quote(name)),
		})
	}
	if format := formatOf(name); format != "" {
		p.addCheck(check{Name: format + " syntax of " + s.Path, Kind: checkSyntax, Subject: s.Path, Fresh: s.Kind == files.Absent})
	}
}

// validator returns the check that runs a fixed command or, under that
// command's name, a script that is not empty.
func (p *planner) validator(command, script string) check {
	program, _, _ := strings.Cut(command, " ")
	run := command
	if script != "" {
		run = shell.Join("sh", "-c", script)
	}
	return check{Name: command, Script: p.Work.privileged(run), Needs: program}
}

func formatOf(name string) string {
	switch strings.ToLower(path.Ext(name)) {
	case ".json":
		return "JSON"
	case ".toml":
		return "TOML"
	case ".yaml", ".yml":
		return "YAML"
	default:
		return ""
	}
}

func (m Machine) checkSyntax(ctx context.Context, c check) finding {
	s := m.observe(ctx, c.Subject, false)
	switch {
	case s.Kind == files.Absent:
		return unchecked("there is no such file")
	case s.Unsaved != "":
		return unchecked(s.Unsaved)
	case s.Kind != files.Regular:
		return unchecked("it is a " + string(s.Kind))
	case s.Size == 0 && c.Fresh:
		return unchecked("it is empty")
	}
	if err := parse(formatOf(c.Subject), bytes.TrimPrefix(s.content, []byte("\ufeff"))); err != nil {
		return finding{Verdict: failed, Detail: err.Error()}
	}
	return finding{Verdict: passed}
}

func parse(format string, content []byte) error {
	switch format {
	case "JSON":
		err := json.Unmarshal(content, new(json.RawMessage))
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return fmt.Errorf("line %d: %w", 1+bytes.Count(content[:syntax.Offset], []byte("\n")), err)
		}
		return err
	case "TOML":
		return toml.Unmarshal(content, new(toml.Primitive))
	default:
		// Nodes keep aliases unexpanded and accept any tag.
		for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
			if err := decoder.Decode(new(yaml.Node)); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
		}
	}
}
