package inventory

import (
	"bufio"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
)

const (
	maxFileSize = 4 << 20
	maxSymlinks = 40
)

// files reads a machine's files by the names that they have on that machine.
type files struct{ root string }

// locate returns where a name is for this process. Symbolic links are followed
// as the machine would follow them, so they never lead out of the root.
func (f files) locate(name string) string {
	if f.root == "/" {
		return name
	}
	done, rest := "/", strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		next := path.Join(done, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(f.root + next)
		if err != nil {
			done = next
			continue
		}
		if links++; links > maxSymlinks {
			return ""
		}
		if path.IsAbs(target) {
			done = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return f.root + done
}

// ownProc is the /proc directory that shows the machine's mounts and sockets.
func (f files) ownProc() string {
	if f.root == "/" {
		return "/proc/self"
	}
	return "/proc/1"
}

// open refuses anything but a regular file: a user could put a pipe or a
// device where their keys belong.
func (f files) open(name string) (*os.File, error) {
	info, err := f.stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "open", Path: name, Err: errors.New("not a regular file")}
	}
	return os.OpenFile(f.locate(name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// read returns a file's first maxFileSize bytes.
func (f files) read(name string) (string, error) {
	file, err := f.open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize))
	return string(data), err
}

// text is read, trimmed, for files whose absence needs no explanation.
func (f files) text(name string) string {
	text, _ := f.read(name)
	return strings.TrimSpace(text)
}

// scan visits each line of a file of any size.
func (f files) scan(name string, visit func(line string)) error {
	file, err := f.open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	scanner := bufio.NewScanner(file)
	scanner.Buffer(nil, maxFileSize)
	for scanner.Scan() {
		visit(scanner.Text())
	}
	return scanner.Err()
}

func (f files) stat(name string) (fs.FileInfo, error) { return os.Stat(f.locate(name)) }

func (f files) exists(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := f.stat(name)
		return err == nil
	})
}

// list returns a directory's entries by name, and none if it cannot be read.
func (f files) list(dir string) []fs.DirEntry {
	entries, _ := os.ReadDir(f.locate(dir))
	return entries
}

// glob returns the names that match the patterns, each pattern's in order.
func (f files) glob(patterns ...string) []string {
	var names []string
	for _, pattern := range patterns {
		if !strings.ContainsAny(pattern, "*?[") {
			if _, err := f.stat(pattern); err == nil || errors.Is(err, fs.ErrPermission) {
				names = append(names, pattern)
			}
			continue
		}
		for _, dir := range f.glob(path.Dir(pattern)) {
			for _, entry := range f.list(dir) {
				matches, _ := path.Match(path.Base(pattern), entry.Name())
				if matches && !strings.HasPrefix(entry.Name(), ".") {
					names = append(names, path.Join(dir, entry.Name()))
				}
			}
		}
	}
	return names
}

// walk visits the regular files down to depth levels beneath dir, nearest
// first, without following links. It reports whether it came to the end within
// its budget of directory entries.
func (f files) walk(dir string, depth, budget int, visit func(name string, entry fs.DirEntry)) bool {
	start := f.locate(dir)
	for level := []string{"/"}; depth > 0 && len(level) > 0; depth-- {
		var below []string
		for _, sub := range level {
			entries := someEntries(path.Join(start, sub), budget+1)
			for _, entry := range entries {
				if entry.IsDir() && entry.Name() != "node_modules" && entry.Name() != ".git" {
					below = append(below, path.Join(sub, entry.Name()))
				} else if entry.Type().IsRegular() {
					visit(path.Join(dir, sub, entry.Name()), entry)
				}
			}
			if budget -= len(entries); budget < 0 {
				return false
			}
		}
		level = below
	}
	return true
}

func someEntries(dir string, limit int) []fs.DirEntry {
	file, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	entries, _ := file.ReadDir(limit)
	return entries
}

// digester returns a short hash that is keyed to the machine, so that nobody
// can guess a password from the digest of the line that holds it.
func (f files) digester() func(content string) string {
	key := []byte(f.text("/etc/machine-id"))
	return func(content string) string {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(content))
		return hex.EncodeToString(mac.Sum(nil)[:6])
	}
}

// records yields the fields of each line that is neither blank nor a comment.
func records(text string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for line := range strings.Lines(text) {
			fields := strings.Fields(line)
			if len(fields) > 0 && !strings.HasPrefix(fields[0], "#") && !yield(fields) {
				return
			}
		}
	}
}

// assignments parses lines of NAME=value, as in os-release.
func assignments(text string) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(text) {
		if name, value, ok := strings.Cut(line, "="); ok {
			values[strings.TrimSpace(name)] = strings.Trim(strings.TrimSpace(value), `"'`)
		}
	}
	return values
}

// from resolves a name that may be relative to dir.
func from(dir, name string) string {
	if path.IsAbs(name) {
		return name
	}
	return path.Join(dir, name)
}
