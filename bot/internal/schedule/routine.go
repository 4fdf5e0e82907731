package schedule

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/BurntSushi/toml"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate/executor"
)

// Registry is the name under which the gate knows Scheduler.Edit, and the
// directory that holds a file for each routine.
const Registry = "routines"

const (
	maxRoutines = 30
	maxName     = 32

	notifyAlways   = "always"
	notifyProblems = "problems"
)

// routine is a task that a read-only worker does on a timetable.
type routine struct {
	Schedule string `toml:"schedule"`
	Task     string `toml:"task"`
	Target   string `toml:"target,omitempty"`
	Notify   string `toml:"notify"`
	Paused   bool   `toml:"paused,omitempty"`
	// Owner is whoever approved it, and where the reports go.
	Owner action.Conversation `toml:"owner"`

	name      string
	timetable timetable
	// changed is when the file was written. Earlier times are not made up for.
	changed time.Time
	// broken says why the file cannot be used.
	broken error
}

func routineFile(name string) string { return filepath.Join(Registry, name+".toml") }

func checkName(name string) error {
	if name == "" || len(name) > maxName || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		return fmt.Errorf("A routine's name must be 1 to %d lower-case letters, digits, dashes and underscores.", maxName)
	}
	return nil
}

func checkTask(text string) error {
	if length := utf8.RuneCountInString(strings.TrimSpace(text)); length == 0 || length > maxTask {
		return fmt.Errorf("The text must have 1 to %d characters, and it has %d.", maxTask, length)
	}
	return nil
}

// complete checks the routine and works out its timetable.
func (r *routine) complete(location *time.Location) (err error) {
	if r.Notify = cmp.Or(r.Notify, notifyAlways); r.Notify != notifyAlways && r.Notify != notifyProblems {
		return fmt.Errorf("notify must be %s or %s.", notifyAlways, notifyProblems)
	}
	r.timetable, err = parseTimetable(r.Schedule, location)
	return cmp.Or(checkName(r.name), err, checkTask(r.Task))
}

// routine returns the routine of that name, even a broken one.
func (s *Scheduler) routine(name string) (routine, error) {
	r := routine{name: name}
	file := filepath.Join(s.DataDir, routineFile(name))
	info, err := os.Stat(file)
	if err != nil || strings.Contains(name, "/") {
		return r, fmt.Errorf("There is no routine named %.40q. /routines lists them.", name)
	}
	r.changed = info.ModTime()
	if _, r.broken = toml.DecodeFile(file, &r); r.broken == nil {
		r.broken = r.complete(s.Location)
	}
	return r, nil
}

// routines reads them afresh, so that undos and edits by hand take effect.
func (s *Scheduler) routines() ([]routine, error) {
	files, err := os.ReadDir(filepath.Join(s.DataDir, Registry))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var all []routine
	for _, file := range files {
		name, isRoutine := strings.CutSuffix(file.Name(), ".toml")
		if r, err := s.routine(name); err == nil && isRoutine {
			all = append(all, r)
		}
	}
	return all, nil
}

// Edit is the gate's way to change a routine. Whatever starts one asks, and
// makes the person who asked its owner; pausing and removing are minor.
func (s *Scheduler) Edit(_ context.Context, actor action.Actor, change action.Registry) (executor.Edit, error) {
	if err := checkName(change.Key); err != nil {
		return executor.Edit{}, err
	}
	edit := executor.Edit{File: routineFile(change.Key), Summary: change.Operation + " the routine " + change.Key}
	r, missing := s.routine(change.Key)
	var err error
	switch change.Operation {
	case "remove":
		edit.Remove, edit.Minor = true, true
		return edit, missing
	case "pause":
		r.Paused, edit.Minor, err = true, true, cmp.Or(missing, r.broken)
	case "resume":
		r.Paused, err = false, cmp.Or(missing, r.broken)
	case "add":
		if missing == nil {
			edit.Warnings = append(edit.Warnings, "It replaces the routine of the same name.")
		} else if all, _ := s.routines(); len(all) >= maxRoutines {
			return edit, fmt.Errorf("Pipe keeps at most %d routines. Remove one first.", maxRoutines)
		}
		r = routine{name: change.Key}
		if err = json.Unmarshal([]byte(change.Content), &r); err == nil {
			err = r.complete(s.Location)
		}
	default:
		err = fmt.Errorf("routines have no operation %q", change.Operation)
	}
	if err == nil && !edit.Minor {
		r.Owner, err = actor.Conversation, cmp.Or(checkOwner(actor), s.checkWork(r.Target, r.Task))
		s.present(r, &edit)
	}
	if err != nil {
		return edit, err
	}
	edit.Content, err = toml.Marshal(r)
	return edit, err
}

// checkWork refuses a secret, which would go to the model and which a card would hide.
func (s *Scheduler) checkWork(target, text string) error {
	if s.HoldsSecret(text) {
		return executor.ErrSecret
	}
	if target == "" {
		return nil
	}
	return s.CheckTarget(target)
}

// present puts the whole task on the card, and says when and how often it runs.
func (s *Scheduler) present(r routine, edit *executor.Edit) {
	now := s.now()
	first := r.timetable.next(now)
	edit.Detail = fmt.Sprintf("%s\n\nIt only reads, on %s, and reports %s.\nNext: %s, then %s.",
		r.Task, cmp.Or(r.Target, "this server"), r.reporting(), stamp(first), stamp(r.timetable.next(first)))
	runs := 0
	for at := first; !at.IsZero() && at.Sub(first) < 24*time.Hour; at = r.timetable.next(at) {
		runs++
	}
	if runs >= 12 {
		edit.Warnings = append(edit.Warnings, fmt.Sprintf("It runs %d times a day, with several model requests each time.", runs))
	}
}

func (r routine) reporting() string {
	if r.Notify == notifyProblems {
		return "on problems"
	}
	return "always"
}
