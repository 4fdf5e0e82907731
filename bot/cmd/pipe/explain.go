package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/security/classify"
)

// maxExplained is how many entries of one kind are shown; --json has them all.
const maxExplained = 10

// explain writes a verdict for a person to read.
func explain(out io.Writer, result classify.Result) error {
	var b strings.Builder
	row := func(label string, values ...string) {
		if len(values) > maxExplained {
			values = append(values[:maxExplained:maxExplained], fmt.Sprintf("and %d more", len(values)-maxExplained))
		}
		for _, value := range values {
			fmt.Fprintf(&b, "%-10s%s\n", label, strings.ReplaceAll(chat.Visible(value), "\n", "\n"+strings.Repeat(" ", 10)))
			label = ""
		}
	}
	row("verdict", result.Verdict.String())
	row("reason", string(result.Reason)+": "+result.Sentence)
	if result.Part != "" {
		row("part", result.Part)
	}
	var others []string
	for _, reason := range result.Reasons {
		if reason != result.Reason {
			others = append(others, string(reason)+": "+reason.Sentence())
		}
	}
	row("also", others...)
	e := result.Effects
	row("reads", e.Reads...)
	row("writes", each(e.Writes, describeWrite)...)
	row("deletes", each(e.Deletes, describeDelete)...)
	row("services", each(e.Services, func(op classify.ServiceOp) string { return op.Verb + " " + op.Name })...)
	row("docker", each(e.Containers, func(op classify.ContainerOp) string { return op.Verb + " " + op.Name })...)
	row("compose", each(e.Projects, func(op classify.ComposeOp) string {
		return strings.Join(append([]string{op.Verb}, op.Services...), " ") + " in " + op.Dir
	})...)
	row("git", each(e.Repos, func(op classify.RepoOp) string { return op.Verb + " in " + op.Dir })...)
	row("crontab", each(e.Crontabs, func(user string) string { return cmp.Or(user, "the caller's") })...)
	row("contacts", e.Hosts...)
	row("changes", otherChanges(e)...)
	_, err := io.WriteString(out, b.String())
	return err
}

func each[T any](items []T, describe func(T) string) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = describe(item)
	}
	return lines
}

func describeWrite(w classify.Write) string {
	text := w.Path
	if w.Recursive {
		text += " and all beneath it"
	}
	if w.AttributesOnly {
		text += " (mode, owner or times)"
	}
	return text
}

func describeDelete(d classify.Delete) string {
	switch {
	case d.Lister != nil:
		return "matching files beneath " + d.Path
	case d.Recursive:
		return d.Path + " and all beneath it"
	}
	return d.Path
}

func otherChanges(e classify.Effects) []string {
	changes := each(e.Firewalls, func(frontEnd string) string { return "the firewall, through " + frontEnd })
	if e.Routing {
		changes = append(changes, "links, addresses or routes")
	}
	if e.Network {
		changes = append(changes, "network settings")
	}
	if e.Packages {
		changes = append(changes, "installed packages")
	}
	if e.Opaque {
		changes = append(changes, "things that Pipe cannot list, and so cannot undo")
	}
	return changes
}
