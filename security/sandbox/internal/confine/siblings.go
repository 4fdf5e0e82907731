//go:build linux && (amd64 || arm64)

package confine

import (
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// maxLinkSearch bounds the search of hidden directories for hard links.
const maxLinkSearch = 5000

// inode identifies a file under any of its names. Landlock's rules attach to it.
type inode struct{ device, number uint64 }

func inodeOf(info fs.FileInfo) inode {
	stat := info.Sys().(*syscall.Stat_t)
	return inode{stat.Dev, stat.Ino}
}

// allowAllBut grants reading everywhere except in the hidden places. Landlock
// can only allow, so this lists each directory on the way to one and allows the
// other entries.
func allowAllBut(rules *ruleset, hidden []string) error {
	hidden = resolve(hidden)
	if len(hidden) == 0 {
		return rules.allowPath("/", accessRead)
	}
	closed, onTheWay := map[inode]bool{}, map[string]bool{}
	for _, path := range hidden {
		for dir := path; dir != "/" && !onTheWay[filepath.Dir(dir)]; dir = filepath.Dir(dir) {
			onTheWay[filepath.Dir(dir)] = true
		}
	}
	for dir := range onTheWay {
		if info, err := os.Stat(dir); err == nil {
			closed[inodeOf(info)] = true
		}
	}
	for _, path := range hidden {
		if info, err := os.Stat(path); err == nil {
			closed[inodeOf(info)] = true
		}
	}
	linked := sync.OnceValue(func() map[inode]bool { return filesBeneath(hidden) })
	for dir := range onTheWay {
		eachEntry(dir, func(fd int, stat *unix.Statx_t) {
			id, kind := inode{unix.Mkdev(stat.Dev_major, stat.Dev_minor), stat.Ino}, stat.Mode&unix.S_IFMT
			if closed[id] || kind == unix.S_IFLNK || kind == unix.S_IFREG && stat.Nlink > 1 && linked()[id] {
				return
			}
			// A few kinds of file, such as a mounted namespace, take no rule and need none.
			_ = rules.allow(fd, accessRead)
		})
	}
	return nil
}

// resolve returns the real paths of the places that exist and that this user
// could reach, leaving out those inside another.
func resolve(places []string) []string {
	found := map[string]bool{}
	for _, place := range places {
		if unix.Faccessat(unix.AT_FDCWD, place, unix.F_OK, 0) != nil {
			continue
		}
		// A secret that was disabled by linking it to /dev/null is no secret.
		if path, err := filepath.EvalSymlinks(place); err == nil && path != "/" && path != os.DevNull {
			found[path] = true
		}
	}
	var outermost []string
	for path := range found {
		dir := filepath.Dir(path)
		for dir != "/" && dir != "." && !found[dir] {
			dir = filepath.Dir(dir)
		}
		if dir == "/" {
			outermost = append(outermost, path)
		}
	}
	return outermost
}

// eachEntry opens the entries of dir without following links. What cannot be
// listed or opened is skipped, and so stays unreadable.
func eachEntry(dir string, visit func(fd int, stat *unix.Statx_t)) {
	parent, err := os.Open(dir)
	if err != nil {
		return
	}
	defer parent.Close()
	names, _ := parent.Readdirnames(-1)
	for _, name := range names {
		fd, err := unix.Openat(int(parent.Fd()), name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err != nil {
			continue
		}
		// Cached attributes will do, and a dead network mount must not stall every read.
		var stat unix.Statx_t
		if unix.Statx(fd, "", unix.AT_EMPTY_PATH|unix.AT_STATX_DONT_SYNC, unix.STATX_TYPE|unix.STATX_INO|unix.STATX_NLINK, &stat) == nil {
			visit(fd, &stat)
		}
		unix.Close(fd)
	}
}

// filesBeneath lists what the places hold, shallowest first.
func filesBeneath(places []string) map[inode]bool {
	files := map[inode]bool{}
	for queue := append([]string(nil), places...); len(queue) > 0 && len(files) < maxLinkSearch; queue = queue[1:] {
		entries, _ := os.ReadDir(queue[0]) // a plain file holds nothing
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil {
				files[inodeOf(info)] = true
			}
			if entry.IsDir() {
				queue = append(queue, filepath.Join(queue[0], entry.Name()))
			}
		}
	}
	return files
}
