package executor

import (
	"context"
	"io/fs"
	"strings"

	"github.com/pipe-chatops/pipe/security/classify"
)

// judge classifies a command. On a machine whose files are a round trip away
// a plain read is judged by its names alone.
func (m Machine) judge(ctx context.Context, script string) classify.Result {
	command := func(facts classify.Facts) classify.Result { return classify.Command(script, facts) }
	if m.View != nil {
		if byName := command(m.Facts); byName.Verdict == classify.Safe {
			return byName
		}
	}
	return m.judgeFiles(ctx, command)
}

// judgeFiles classifies with the machine's links and patterns resolved, so
// that the fuse backs up the files that really change.
func (m Machine) judgeFiles(ctx context.Context, judge func(classify.Facts) classify.Result) classify.Result {
	byName := judge(m.Facts)
	if m.View == nil || byName.Verdict >= classify.Forbidden {
		return byName
	}
	var seen classify.Result
	err := m.View(ctx, func(files fs.ReadLinkFS) {
		facts := m.Facts
		facts.Files = files
		seen = judge(facts)
	})
	result := classify.Merge(seen, byName)
	result.Effects = seen.Effects
	result.Effects.Opaque = seen.Effects.Opaque || err != nil
	return result
}

func (m Machine) judgeReadFile(ctx context.Context, path string) classify.Result {
	return m.judgeFiles(ctx, func(facts classify.Facts) classify.Result { return classify.ReadFile(m.ownName(path), facts) })
}

func (m Machine) judgeWriteFile(ctx context.Context, path, content string) classify.Result {
	return m.judgeFiles(ctx, func(facts classify.Facts) classify.Result { return classify.WriteFile(m.ownName(path), content, facts) })
}

// ownName also accepts a file of the host's by the name that Pipe's container has for it.
func (m Machine) ownName(path string) string {
	if rest, found := strings.CutPrefix(path, m.Facts.Root+"/"); found {
		return "/" + rest
	}
	return path
}
