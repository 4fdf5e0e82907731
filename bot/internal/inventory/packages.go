package inventory

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/pipe-chatops/pipe/sdk/server"
)

const (
	dpkgStatus   = "/var/lib/dpkg/status"
	apkInstalled = "/lib/apk/db/installed"
)

var errNoPackageManager = errors.New("Pipe knows the packages of dpkg, rpm and apk only")

func (inv *Inventory) family() string {
	switch f := inv.files; {
	case f.exists(dpkgStatus):
		return "debian"
	case f.exists(apkInstalled):
		return "alpine"
	case f.exists("/var/lib/rpm", "/usr/lib/sysimage/rpm"):
		return "rhel"
	default:
		return ""
	}
}

// Packages lists the installed system packages.
func (inv *Inventory) Packages(ctx context.Context) ([]server.Package, error) {
	switch inv.family() {
	case "debian":
		return inv.packagesIn(dpkgStatus, "Package", "Version")
	case "alpine":
		return inv.packagesIn(apkInstalled, "P", "V")
	case "rhel":
		output, err := inv.run(ctx, "rpm", "-qa", "--nodigest", "--nosignature", "--qf", `%{NAME} %{VERSION}-%{RELEASE}\n`)
		var packages []server.Package
		for fields := range records(output) {
			packages = append(packages, server.Package{Name: fields[0], Version: fields[len(fields)-1]})
		}
		return packages, err
	default:
		return nil, errNoPackageManager
	}
}

// packagesIn reads a database of "Field: value" paragraphs.
func (inv *Inventory) packagesIn(database, nameField, versionField string) ([]server.Package, error) {
	var packages []server.Package
	var name string
	err := inv.files.scan(database, func(line string) {
		switch field, value, _ := strings.Cut(line, ":"); field {
		case nameField:
			name = strings.TrimSpace(value)
		case "Status":
			if strings.HasSuffix(value, " config-files") || strings.HasSuffix(value, " not-installed") {
				name = ""
			}
		case versionField:
			if name != "" {
				packages = append(packages, server.Package{Name: name, Version: strings.TrimSpace(value)})
			}
		}
	})
	return packages, err
}

// Updates counts what the package lists offer, without refreshing them.
func (inv *Inventory) Updates(ctx context.Context) (updates server.Updates, err error) {
	count := func(matches func(line string) bool, argv ...string) (n int) {
		output, failure := inv.run(ctx, argv...)
		if failure != nil {
			err = fmt.Errorf("%s: %w", argv[0], failure)
		}
		for line := range strings.Lines(output) {
			if matches(line) {
				n++
			}
		}
		return n
	}
	switch inv.family() {
	case "debian":
		updates.Pending = count(func(line string) bool {
			if strings.HasPrefix(line, "Inst ") && strings.Contains(line, "-security") {
				updates.Security++
			}
			return strings.HasPrefix(line, "Inst ")
		}, "apt-get", "--simulate", "-o", "Debug::NoLocking=1", "-o", "Dir::Cache::pkgcache=", "-o", "Dir::Cache::srcpkgcache=", "dist-upgrade")
	case "alpine":
		updates.Pending = count(func(line string) bool { return strings.Contains(line, " < ") }, "apk", "--no-network", "version", "-l", "<")
	case "rhel":
		isPackage := func(line string) bool { return strings.TrimSpace(line) != "" }
		query := []string{"dnf", "--cacheonly", "--quiet", "repoquery", "--upgrades", "--latest-limit=1"}
		updates.Pending, updates.Security = count(isPackage, query...), count(isPackage, append(query, "--security")...)
	default:
		err = errNoPackageManager
	}
	return updates, err
}

// Reboot notices Debian's flag file, and elsewhere a kernel that was installed
// after the machine started.
func (inv *Inventory) Reboot(context.Context) (reboot server.Reboot, err error) {
	if flag, err := inv.files.stat("/run/reboot-required"); err == nil {
		return server.Reboot{Since: flag.ModTime()}, nil
	}
	stat, err := readKernelStat(inv.files)
	running := inv.files.text("/proc/sys/kernel/osrelease")
	if !inv.files.exists("/boot/vmlinuz-" + running) {
		return reboot, err // The kernel comes from outside, as in a container.
	}
	for _, modules := range inv.files.glob("/lib/modules/*") {
		version := strings.TrimPrefix(modules, "/lib/modules/")
		info, err := inv.files.stat(modules + "/kernel")
		if err == nil && version != running && info.ModTime().After(stat.bootedAt) && inv.files.exists("/boot/vmlinuz-"+version) {
			reboot.Since = info.ModTime()
		}
	}
	return reboot, err
}

// Reclaimable measures caches and old logs.
func (inv *Inventory) Reclaimable(ctx context.Context) ([]server.Space, error) {
	measure := func(counts func(name string) bool, dirs ...string) (size uint64) {
		for _, dir := range dirs {
			inv.files.walk(dir, 4, 20_000, func(name string, entry fs.DirEntry) {
				if info, err := entry.Info(); err == nil && counts(name) {
					size += uint64(info.Size())
				}
			})
		}
		return size
	}
	archived := func(name string) bool {
		return strings.Contains(name, "@") && strings.Contains(name, ".journal") || strings.HasSuffix(name, ".gz") || strings.HasSuffix(name, ".1")
	}
	spaces := []server.Space{
		{What: "downloaded packages", Bytes: measure(func(string) bool { return true }, "/var/cache/apt/archives", "/var/cache/dnf", "/var/cache/apk")},
		{What: "archived logs", Bytes: measure(archived, "/var/log")},
	}
	if !inv.hasEngine() {
		return spaces, nil
	}
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	size, err := inv.options.Engine.Reclaimable(ctx)
	return append(spaces, server.Space{What: "Docker's dangling images and build cache", Bytes: size}), err
}
