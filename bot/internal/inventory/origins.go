package inventory

import (
	"context"
	"crypto/md5"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pipe-chatops/pipe/sdk/server"
)

const (
	maxPaths = 200
	// installWindow is how far apart a package's installation and a change to
	// one of its files may be for the first to explain the second.
	installWindow = 15 * time.Minute
)

// Origins tells which of the files were last changed by Pipe or by a package.
func (inv *Inventory) Origins(ctx context.Context, args server.Paths) (map[string]server.Origin, error) {
	if len(args.Paths) > maxPaths {
		return nil, fmt.Errorf("ask about at most %d files at a time", maxPaths)
	}
	origins, changed := map[string]server.Origin{}, map[string]time.Time{}
	for _, name := range args.Paths {
		// A file that is gone was changed just now, as far as anyone can tell.
		at := time.Now()
		var stat unix.Stat_t
		if unix.Stat(inv.files.locate(name), &stat) == nil {
			at = time.Unix(stat.Ctim.Unix())
			changed[name] = at
		}
		if inv.options.Journalled != nil && inv.options.Journalled(name, at) {
			origins[name] = server.OriginPipe
		}
	}
	for name, at := range changed {
		if origins[name] == server.OriginUnknown && (inv.fromDpkg(name, at) || inv.fromRPM(ctx, name)) {
			origins[name] = server.OriginPackage
		}
	}
	return origins, nil
}

// fromDpkg needs more than the checksum: dpkg records no modes, so a later
// "chmod u+s" on a packaged program would pass. The file must also have last
// changed when its package was installed.
func (inv *Inventory) fromDpkg(name string, changed time.Time) bool {
	f := inv.files
	// Packages may still name /usr/bin/su as /bin/su.
	aliases := []string{name, strings.TrimPrefix(name, "/usr")}
	for _, list := range f.glob("/var/lib/dpkg/info/*.list") {
		if info, err := f.stat(list); err != nil || info.ModTime().Sub(changed).Abs() > installWindow {
			continue
		}
		if !slices.ContainsFunc(strings.Split(f.text(list), "\n"), func(owned string) bool { return slices.Contains(aliases, owned) }) {
			continue
		}
		sum, found := f.md5(name), false
		match := func(line string) {
			fields := strings.Fields(line)
			found = found || len(fields) > 1 &&
				(fields[0] == sum && slices.Contains(aliases, "/"+fields[1]) || fields[0] == name && fields[1] == sum)
		}
		// Settings files have their checksums in the status file. Either may be absent.
		_ = f.scan(strings.TrimSuffix(list, ".list")+".md5sums", match)
		_ = f.scan(dpkgStatus, match)
		return found
	}
	return false
}

func (f files) md5(name string) string {
	file, err := f.open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := md5.New()
	if _, err := io.Copy(hash, io.LimitReader(file, 256<<20)); err != nil {
		return ""
	}
	return hex.EncodeToString(hash.Sum(nil))
}

func (inv *Inventory) fromRPM(ctx context.Context, name string) bool {
	if inv.family() != "rhel" {
		return false
	}
	if _, err := inv.run(ctx, "rpm", "-qf", "--", name); err != nil {
		return false
	}
	differences, err := inv.run(ctx, "rpm", "-Vf", "--nodeps", "--noscripts", "--", name)
	return (err == nil || differences != "") && !strings.Contains(differences, " "+name+"\n")
}
