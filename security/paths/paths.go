// Package paths says what a path on a Linux server is for, from its name alone.
//
// It touches no file system. Callers pass clean absolute paths, and ask about
// both the name they were given and the place its symlinks lead to. A secret
// kept under an ordinary name in an ordinary place is not recognised.
package paths

import (
	"path"
	"strings"
)

// Class is the set of roles that a path has. An ordinary path has none.
type Class uint16

// The roles.
const (
	// Secret exists to hold credentials.
	Secret Class = 1 << iota
	// Access decides who may log in, become root or connect.
	Access
	// Startup is run at boot, at login, on a timer or by a hook.
	Startup
	// System belongs to the kernel, the package manager or the container engine.
	System
	// Code is a program, or a recipe that builds or starts one.
	Code
	// Public is served to the world by a web server.
	Public
	// WebConfig configures nginx, Apache or Caddy.
	WebConfig
	// Data belongs to a live database or volume, which a copy cannot restore.
	Data
	// Vital is never written: the account databases, /boot and disks.
	Vital
	// Closed is out of the file tools' reach, for reading too.
	Closed
)

// Has reports whether c includes any of the given roles.
func (c Class) Has(roles Class) bool { return c&roles != 0 }

// Of returns every role of a path. A directory has the roles of its contents
// when all of them share those.
func Of(file string) Class {
	file = OnHost(file)
	t := tables()
	var class Class
	grandparent, parent := 0, 0
	for end := 1; end <= len(file); end++ {
		if end < len(file) && file[end] != '/' {
			continue
		}
		class |= t.trees[file[:end]] | t.parts[file[parent+1:end]]
		if parent > 0 {
			class |= t.parts[file[grandparent+1:end]]
		}
		grandparent, parent = parent, end
	}
	return refine(file, class)
}

// refine adds the roles that come from the file's own name, and lifts those
// that a well-known name rules out.
func refine(file string, class Class) Class {
	t := tables()
	dir, name := path.Split(file)
	if class.Has(Secret) && (holdsNoSecret(name) || strings.HasSuffix(file, "/.ssh/config")) {
		class &^= Secret
	}
	class |= t.extensions[path.Ext(name)] | ofName(name)
	if original := withoutCopySuffix(name); original != name && original != "" {
		class |= Of(dir+original) & Secret
	}
	switch {
	case strings.HasPrefix(file, "/proc/"):
		class |= ofProcess(file)
	case strings.HasPrefix(file, "/dev/"):
		class = ofDevice(file, class)
	case strings.HasPrefix(file, "/etc/ssh/ssh_host_") && !holdsNoSecret(name):
		class |= Secret | Closed
	case dir == "/etc/cloudflared/" && path.Ext(name) == ".json":
		class |= Secret
	case strings.HasPrefix(file, "/etc/cron"), strings.HasPrefix(file, "/etc/rc") && strings.Contains(file, ".d"):
		class |= Startup
	}
	if class.Has(WebConfig) {
		class &^= Public
	}
	return class
}

// OnHost removes the prefix under which a container sees its host's files.
func OnHost(file string) string {
	if rest, ok := strings.CutPrefix(file, "/hostfs"); ok && (rest == "" || rest[0] == '/') {
		if rest == "" {
			return "/"
		}
		return rest
	}
	return file
}

// Within reports whether file is dir or lies beneath it. Nothing is within "".
func Within(file, dir string) bool {
	if dir == "" {
		return false
	}
	rest, ok := strings.CutPrefix(file, strings.TrimSuffix(dir, "/"))
	return ok && (rest == "" || rest[0] == '/')
}

// IsHome reports whether dir is where an account usually keeps its files.
func IsHome(dir string) bool {
	dir = OnHost(dir)
	return dir == "/root" || path.Dir(dir) == "/home"
}

func ofName(name string) Class {
	lower := strings.ToLower(name)
	switch {
	case secretName(lower):
		return Secret
	case strings.HasPrefix(lower, "dockerfile"), strings.HasPrefix(lower, "containerfile"), IsComposeFile(lower):
		return Code
	case strings.HasPrefix(name, "Caddyfile"), name == "nginx.conf", name == "httpd.conf":
		return WebConfig
	}
	return 0
}

// IsComposeFile reports whether a file's name marks it as a Compose project.
func IsComposeFile(file string) bool {
	name := path.Base(file)
	return strings.Contains(name, "compose") && (strings.HasSuffix(name, ".yml") || strings.HasSuffix(name, ".yaml"))
}

func ofDevice(file string, class Class) Class {
	name := strings.TrimPrefix(file, "/dev/")
	if Within(file, "/dev/shm") {
		return class &^ System
	}
	for _, disk := range []string{"sd", "hd", "vd", "xvd", "nvme", "mmcblk", "md", "dm-", "loop", "nbd", "rbd", "zd", "mapper/", "disk/", "block/", "vg", "root", "mem", "kmem", "port"} {
		if strings.HasPrefix(name, disk) {
			return class | Vital | Secret
		}
	}
	return class
}
