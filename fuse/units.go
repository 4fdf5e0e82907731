package fuse

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/fuse/internal/shell"
)

// maxParts bounds the checks that one unit brings along.
const maxParts = 8

func (m Machine) unitWanted(ctx context.Context, unit string) bool {
	out, _ := m.run(ctx, Script{Text: shell.Join("systemctl", "is-active", unit)})
	return slices.Contains([]string{"active", "activating", "reloading", "failed"}, strings.TrimSpace(out.Text))
}

func (m Machine) unitProperties(ctx context.Context, unit, properties string) (string, error) {
	return m.output(ctx, shell.Join("systemctl", "show", "--value", "-p", properties, "--", unit), nil)
}

// unitWords returns the words of a unit's properties, and none if systemd does not answer.
func (m Machine) unitWords(ctx context.Context, unit, properties string) []string {
	text, _ := m.unitProperties(ctx, unit, properties)
	return strings.Fields(text)
}

// unitFiles returns the files that a unit's command line and environment come from.
func (m Machine) unitFiles(ctx context.Context, unit string) []string {
	var files []string
	for _, word := range m.unitWords(ctx, unit, "ExecStart,EnvironmentFiles") {
		file := word[strings.LastIndexByte(word, '=')+1:]
		if path.IsAbs(file) && (path.Ext(file) != "" || strings.HasPrefix(file, "/etc/")) {
			files = appendNew(files, path.Clean(file))
		}
	}
	return files
}

// checkUnit checks a unit and the services that are part of it. Debian's
// postgresql and postfix are empty shells, active whatever becomes of those.
func (p *planner) checkUnit(ctx context.Context, unit string, demanded bool) {
	p.addUnitCheck(unit, demanded)
	parts := p.machine.unitWords(ctx, unit, "ConsistsOf")
	slices.Sort(parts)
	for _, part := range parts[:min(len(parts), maxParts)] {
		name, isService := strings.CutSuffix(part, ".service")
		if isService && (p.machine.unitWanted(ctx, part) || p.machine.unitEnabled(ctx, part)) {
			p.addUnitCheck(name, demanded)
		}
	}
}

func (m Machine) unitEnabled(ctx context.Context, unit string) bool {
	return slices.ContainsFunc(m.unitWords(ctx, unit, "UnitFileState"), func(state string) bool { return strings.HasPrefix(state, "enabled") })
}

func (p *planner) addUnitCheck(unit string, demanded bool) {
	p.addCheck(check{
		Name: unit + " is active and stays so", Kind: checkUnit, Needs: "systemctl", Demanded: demanded,
		Script:  shell.Join("systemctl", "show", "-p", "LoadState,ActiveState,SubState,Result,Type,InvocationID", "--", unit),
		Retries: 5, Pause: 2 * time.Second, Steady: true,
	})
}

func judgeUnit(out Output) finding {
	unit := map[string]string{}
	for line := range strings.Lines(out.Text) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		unit[key] = value
	}
	switch state := unit["ActiveState"]; {
	case out.ExitCode != 0 || state == "":
		return unchecked("systemd does not answer")
	case unit["LoadState"] == "not-found":
		return unchecked("systemd has no such unit")
	case state == "active", state == "inactive" && unit["Type"] == "oneshot" && unit["Result"] == "success":
		return finding{Verdict: passed, instance: unit["InvocationID"]}
	default:
		return finding{Verdict: failed, Detail: fmt.Sprintf("it is %s (%s)", state, unit["SubState"]), final: state == "failed"}
	}
}
