package remote

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/runner"
)

const (
	// maxLooks bounds the round trips of one judgement, and maxListed a directory's entries.
	maxLooks  = 200
	maxListed = 2000
	maxOpened = 5 << 20
)

// describe prints three NUL-ended fields for each path that exists or, with
// "?" as the second, might.
const describe = `for f; do
	if [ -L "$f" ]; then printf '%s\0%s\0%s\0' "$f" "$(stat -c '%f %s %h' "$f")" "$(readlink "$f")"
	elif [ -e "$f" ]; then printf '%s\0%s\0\0' "$f" "$(stat -c '%f %s %h' "$f")"
	elif [ -d "${f%/*}/" ] && [ ! -x "${f%/*}/" ]; then printf '%s\0?\0\0' "$f"
	fi
done`

// View shows the machine's files to look, so that it can follow links and
// patterns in them. An error means that look was not shown all that it asked for.
func (m *Machine) View(ctx context.Context, look func(fs.ReadLinkFS)) error {
	f := &files{seen: map[string]*entry{}, ask: func(script string) (string, error) { return m.ask(ctx, script, ConnectLimit) }}
	look(f)
	return f.failure
}

// files remembers what it has seen.
type files struct {
	ask   func(script string) (string, error)
	looks int
	// failure, once set, answers every further look.
	failure error
	// seen holds nil for a path that does not exist.
	seen map[string]*entry
}

func (f *files) look(script string) (string, error) {
	if f.looks++; f.looks > maxLooks {
		f.failure = errors.New("too many files to look at")
	}
	if f.failure != nil {
		return "", f.failure
	}
	answer, err := f.ask(script)
	f.failure = err
	return answer, err
}

// examine describes the paths that a script puts in its arguments.
func (f *files) examine(script string) ([]*entry, error) {
	answer, err := f.look(script + "\n" + describe)
	var found []*entry
	for fields := strings.Split(answer, "\x00"); len(fields) > 3; fields = fields[3:] {
		e := &entry{path: path.Clean(fields[0]), link: fields[2]}
		if _, err := fmt.Sscanf(fields[1], "%x %d %d", &e.mode, &e.size, &e.stat.Nlink); err != nil {
			e.unknown = true
		}
		f.seen[e.path], found = e, append(found, e)
	}
	return found, err
}

func (f *files) entry(name string) (*entry, error) {
	file := path.Join("/", name)
	if _, known := f.seen[file]; !known {
		if _, err := f.examine("set -- " + runner.Quote(file)); err != nil {
			return nil, err
		}
	}
	switch e := f.seen[file]; {
	case e == nil:
		f.seen[file] = nil
		return nil, fs.ErrNotExist
	case e.unknown:
		return nil, fs.ErrPermission
	default:
		return e, nil
	}
}

func (f *files) Lstat(name string) (fs.FileInfo, error) {
	e, err := f.entry(name)
	if err != nil {
		return nil, err
	}
	return e, nil
}

func (f *files) ReadLink(name string) (string, error) {
	e, err := f.entry(name)
	if err != nil {
		return "", err
	}
	return e.link, nil
}

// ReadDir implements fs.ReadDirFS.
func (f *files) ReadDir(name string) ([]fs.DirEntry, error) {
	dir := runner.Quote(path.Join("/", name) + "/")
	found, err := f.examine(fmt.Sprintf(`set -- %[1]s* %[1]s.[!.]* %[1]s..?*
[ $# -le %[2]d ] || { echo too many files >&2; exit 1; }`, dir, maxListed))
	entries := make([]fs.DirEntry, len(found))
	for i, e := range found {
		if e.unknown {
			return nil, fs.ErrPermission
		}
		entries[i] = fs.FileInfoToDirEntry(e)
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// Open fetches the start of a regular file, and nothing of any other.
func (f *files) Open(name string) (fs.File, error) {
	e, err := f.entry(name)
	if err != nil {
		return nil, err
	}
	if !e.Mode().IsRegular() {
		return opened{bytes.NewReader(nil), e}, nil
	}
	answer, err := f.look(fmt.Sprintf(`if [ -r %[1]s ]; then head -c %[2]d <%[1]s | base64; else echo '?'; fi`, runner.Quote(e.path), maxOpened))
	if err != nil {
		return nil, err
	}
	content, err := base64.StdEncoding.DecodeString(answer)
	if err != nil {
		return nil, fs.ErrPermission
	}
	return opened{bytes.NewReader(content), e}, nil
}

type opened struct {
	*bytes.Reader
	entry *entry
}

func (o opened) Stat() (fs.FileInfo, error) { return o.entry, nil }
func (opened) Close() error                 { return nil }

// entry implements fs.FileInfo.
type entry struct {
	path, link string
	mode       uint32
	size       int64
	stat       syscall.Stat_t
	unknown    bool
}

func (e *entry) Name() string       { return path.Base(e.path) }
func (e *entry) Size() int64        { return e.size }
func (e *entry) ModTime() time.Time { return time.Time{} }
func (e *entry) IsDir() bool        { return e.Mode().IsDir() }
func (e *entry) Sys() any           { return &e.stat }

func (e *entry) Mode() fs.FileMode {
	mode := fs.FileMode(e.mode) & fs.ModePerm
	switch e.mode & syscall.S_IFMT {
	case syscall.S_IFREG:
		return mode
	case syscall.S_IFDIR:
		return mode | fs.ModeDir
	case syscall.S_IFLNK:
		return mode | fs.ModeSymlink
	case syscall.S_IFBLK:
		return mode | fs.ModeDevice
	case syscall.S_IFCHR:
		return mode | fs.ModeDevice | fs.ModeCharDevice
	default:
		return mode | fs.ModeIrregular
	}
}
