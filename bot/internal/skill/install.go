package skill

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/security/redact"
)

const (
	maxInstalled = 20
	maxNamed     = 12
)

// repository is where to look for skills: all of it, or one directory.
type repository struct{ url, ref, dir string }

// parseRepository also takes the short forms and page addresses of GitHub.
// The gate checks the result.
func parseRepository(text string) repository {
	const github = "https://github.com/"
	text = strings.TrimRight(strings.Trim(text, "<> "), "/")
	switch host, _, _ := strings.Cut(text, "/"); {
	case strings.Contains(host, ":") || !strings.Contains(text, "/"):
	case strings.Contains(host, "."):
		text = "https://" + text
	default:
		text = github + text
	}
	parts := strings.SplitN(strings.TrimPrefix(text, github), "/", 5)
	if !strings.HasPrefix(text, github) || len(parts) < 4 || parts[2] != "tree" && parts[2] != "blob" {
		return repository{url: text}
	}
	dir := strings.TrimSuffix(strings.Join(parts[4:], ""), fileName)
	return repository{url: github + parts[0] + "/" + parts[1], ref: parts[3], dir: strings.TrimSuffix(dir, "/")}
}

// install reads a repository, which may itself need approval, and then asks to
// save the skills in it. The card shows the very text that will be saved.
func (l *Library) install(ctx context.Context, call action.Call, address, filter string) (action.Reply, error) {
	from := parseRepository(address)
	var cloned action.Outcome
	if call.Resume != nil {
		cloned = call.Resume.Outcome
	} else {
		cloned = call.Session.Do(ctx, action.One(action.Action{Clone: &action.Clone{URL: from.url, Ref: from.ref, Collect: []string{fileName}}}))
	}
	if cloned.Status != action.Done {
		return action.Reply{Outcome: &cloned, State: []byte("clone")}, nil
	}
	call.Session.Taint()
	var checkout action.Checkout
	if err := json.Unmarshal(cloned.Last().Data, &checkout); err != nil {
		return action.Reply{}, fmt.Errorf("The copy of the repository cannot be read; try again: %w", err)
	}
	plan, err := l.installPlan(from, checkout, filter)
	if err != nil {
		return action.Reply{}, err
	}
	return call.Do(ctx, plan), nil
}

func (l *Library) installPlan(from repository, checkout action.Checkout, filter string) (action.Plan, error) {
	wanted := func(file, name string) bool {
		return (from.dir == "" || strings.HasPrefix(file, from.dir+"/")) && strings.Contains(normalName(path.Dir(file)+"/"+name), normalName(filter))
	}
	var plan action.Plan
	var names, skipped []string
	for _, file := range checkout.Skipped {
		if wanted(file, "") {
			skipped = append(skipped, file+" (a link, not text, or too large)")
		}
	}
	for _, file := range slices.Sorted(maps.Keys(checkout.Files)) {
		s, err := parse(checkout.Files[file])
		s.Name = normalName(cmp.Or(s.Name, path.Base(path.Join(strings.TrimSuffix(from.url, ".git"), path.Dir(file)))))
		s.Description, s.Source, s.Deleted = action.Shorten(s.Description, maxDescription), from.url+" at "+checkout.Commit, false
		if !wanted(file, s.Name) {
			continue
		}
		if err = cmp.Or(err, s.check(), l.obstacle(s, names)); err != nil {
			skipped = append(skipped, fmt.Sprintf("%s (%s)", file, err))
			continue
		}
		names, plan.Steps = append(names, s.Name), append(plan.Steps, change("save", s.Name, s.String()))
	}
	switch {
	case len(names)+len(skipped) == 0:
		return plan, errors.New("The repository has no SKILL.md that matches. Check the address and the filter.")
	case len(names) == 0:
		return plan, fmt.Errorf("Nothing can be installed. Skipped: %s.", some(skipped))
	case len(names) > maxInstalled:
		return plan, fmt.Errorf("The repository has %d skills, and at most %d are installed at once. Add a filter; they include %s.", len(names), maxInstalled, some(names))
	}
	plan.Title = fmt.Sprintf("Install from %s at %s: %s. Only the text of SKILL.md is saved, never scripts, hooks or other files. Approve only a source that you trust.",
		from.url, checkout.Commit, strings.Join(names, ", "))
	if len(skipped) > 0 {
		plan.Title += " Skipped: " + some(skipped) + "."
	}
	if others := slices.DeleteFunc(checkout.Others, func(file string) bool { return !wanted(file, "") }); len(others) > 0 {
		plan.Title += " Left behind: " + some(others) + "."
	}
	return plan, nil
}

// obstacle says why a well-formed skill is not installed.
func (l *Library) obstacle(s skill, chosen []string) error {
	installed, _ := l.find(s.Name) // A new skill equals nothing.
	switch text := s.String(); {
	case slices.Contains(chosen, s.Name):
		return errors.New("another has the same name")
	case installed.Body == s.Body && installed.Description == s.Description:
		return errors.New("it is installed already")
	case l.config.HoldsSecret(text) || redact.HasMarker(text):
		return errors.New("it holds what looks like a secret")
	default:
		return nil
	}
}

// some names the first few of a list.
func some(items []string) string {
	var named []string
	for _, item := range items[:min(len(items), maxNamed)] {
		named = append(named, action.Shorten(oneLine(item), 160))
	}
	if len(items) > maxNamed {
		named = append(named, fmt.Sprintf("and %d more", len(items)-maxNamed))
	}
	return strings.Join(named, ", ")
}
