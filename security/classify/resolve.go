package classify

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/pipe-chatops/pipe/security/paths"
)

const maxSymlinks = 40

// place is a path with its symlinks followed.
type place struct {
	// given is the path as spelled, cleaned; real is where it leads.
	given, real string
	// info is nil if nothing is known to be there.
	info fs.FileInfo
	// uncertain means that real may be wrong by the time the command gets there.
	uncertain bool
	// relinked means that even its directory is in doubt, as when an earlier part moves it.
	relinked bool
	// private means that the way leads through another process's view of the files.
	private bool
}

func (p place) isDir() bool { return p.info != nil && p.info.IsDir() }

func (p place) class() paths.Class {
	class := paths.Of(p.real)
	if p.given != p.real {
		class |= paths.Of(p.given)
	}
	if p.private {
		class |= paths.Secret | paths.System | paths.Closed
	}
	return class
}

// is reports whether either of the place's names passes the test.
func (p place) is(test func(string) bool) bool {
	return test(paths.OnHost(p.real)) || p.given != p.real && test(paths.OnHost(p.given))
}

// absolute joins without cleaning: ".." after a symlink is not lexical.
func absolute(dir, file string) string {
	switch {
	case strings.HasPrefix(file, "/"):
		return file
	case dir == "/":
		return "/" + file
	case dir == unknown:
		return "/" + unknown + "/" + file
	}
	return dir + "/" + file
}

func fsName(file string) string {
	if file == "/" {
		return "."
	}
	return file[1:]
}

// resolve walks an absolute path as the kernel would, within the target's root.
func (j *judge) resolve(file string, followLast bool) place {
	p := place{real: "/", uncertain: strings.ContainsAny(file, unknown+guessed)}
	p.relinked = strings.Contains(file, guessed) && strings.Contains(file, "..")
	file = strings.ReplaceAll(file, guessed, "")
	p.given = path.Clean(file)
	if j.facts.Files == nil && len(j.relinked)+len(j.rewritten) == 0 && !strings.Contains(file, "/proc/") {
		p.real = p.given
		return p
	}
	for links, rest := 0, file; rest != ""; {
		name, tail, slash := strings.Cut(rest, "/")
		rest = tail
		if name == "" || name == "." {
			continue
		}
		next := absolute(p.real, name)
		if name == ".." {
			next = path.Dir(p.real)
		}
		if slices.Contains(j.relinked, next) {
			p.uncertain = true
			p.relinked = p.relinked || slash
		}
		// A checkout can bring any symlink; writing through it is never routine.
		p.uncertain = p.uncertain || slices.Contains(j.rewritten, p.real)
		inProc := strings.HasPrefix(paths.OnHost(next), "/proc/")
		p.private = p.private || inProc && slash && paths.Of(next).Has(paths.Secret)
		p.info = j.lstat(next, &p)
		// The links in /proc depend on who follows them, and when.
		if p.info == nil || p.info.Mode()&fs.ModeSymlink == 0 || !slash && !followLast || inProc {
			p.real = next
			continue
		}
		target, err := j.facts.Files.ReadLink(fsName(next))
		if links++; err != nil || links > maxSymlinks {
			p.real, p.info, p.uncertain = next, nil, true
			return p
		}
		if strings.HasPrefix(target, "/") {
			p.real = "/"
		}
		if rest = target; slash {
			rest += "/" + tail
		}
		p.info = nil
	}
	if p.info == nil && p.real != p.given || p.real == "/" {
		p.info = j.lstat(p.real, &p)
	}
	return p
}

func (j *judge) lstat(file string, p *place) fs.FileInfo {
	if j.facts.Files == nil {
		return nil
	}
	info, err := j.facts.Files.Lstat(fsName(file))
	if err != nil {
		p.uncertain = p.uncertain || !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR)
		return nil
	}
	return info
}

func (j *judge) exists(file string) bool { return j.lstat(file, &place{}) != nil }

// content returns a small regular file's text.
func (j *judge) content(p place) (string, bool) {
	if p.info == nil || !p.info.Mode().IsRegular() || p.info.Size() > maxBackupBytes {
		return "", false
	}
	file, err := j.facts.Files.Open(fsName(p.real))
	if err != nil {
		return "", false
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBackupBytes))
	return string(data), err == nil
}

// relink records that a path will lead somewhere else from now on.
func (j *judge) relink(file string) {
	if j.unordered > 0 {
		j.askWhy(ReasonDynamic, "It links or moves a path while other parts may be using it.")
	}
	j.relinked = append(j.relinked, file)
}

func hardLinked(info fs.FileInfo) bool {
	if info == nil || !info.Mode().IsRegular() {
		return false
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Nlink > 1
}
