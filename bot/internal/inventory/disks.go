package inventory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/pipe-chatops/pipe/sdk/server"
)

type mount struct{ device, point, fsType string }

func (inv *Inventory) disks() ([]server.Disk, error) {
	text, err := inv.files.read(inv.files.ownProc() + "/mountinfo")
	if err != nil {
		return nil, fmt.Errorf("list the filesystems: %w", err)
	}
	var disks []server.Disk
	seen := map[string]bool{}
	for _, m := range watchedMounts(text) {
		var stat syscall.Statfs_t
		info, err := inv.files.stat(m.point)
		if seen[m.device] || err != nil || !info.IsDir() || syscall.Statfs(inv.files.locate(m.point), &stat) != nil || stat.Blocks == 0 {
			continue
		}
		seen[m.device] = true
		block, used := uint64(stat.Bsize), stat.Blocks-stat.Bfree
		disks = append(disks, server.Disk{
			Mount:  m.point,
			Type:   m.fsType,
			Space:  server.Usage{Used: used * block, Total: (used + stat.Bavail) * block},
			Inodes: server.Usage{Used: stat.Files - min(stat.Ffree, stat.Files), Total: stat.Files},
		})
	}
	slices.SortFunc(disks, func(a, b server.Disk) int { return cmp.Compare(a.Mount, b.Mount) })
	return disks, nil
}

// watchedMounts parses mountinfo and returns the filesystems that can fill up,
// shortest mount point first, so that a disk precedes its bind mounts.
func watchedMounts(mountinfo string) []mount {
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	var mounts []mount
	for fields := range records(mountinfo) {
		separator := slices.Index(fields, "-")
		if separator < 6 || len(fields) < separator+4 {
			continue
		}
		m := mount{device: fields[2], point: unescape.Replace(fields[4]), fsType: fields[separator+1]}
		// A later mount hides an earlier one at the same place.
		mounts = slices.DeleteFunc(mounts, func(earlier mount) bool { return earlier.point == m.point })
		readOnly := strings.HasPrefix(fields[separator+3]+",", "ro,")
		if m.point == "/" && m.fsType != "squashfs" && m.fsType != "composefs" || !readOnly && canFill(m) {
			mounts = append(mounts, m)
		}
	}
	slices.SortStableFunc(mounts, func(a, b mount) int { return cmp.Compare(len(a.point), len(b.point)) })
	return mounts
}

// canFill leaves out network and FUSE filesystems too, where asking can hang for ever.
func canFill(m mount) bool {
	switch m.fsType {
	case "ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "vfat", "exfat", "ntfs3", "bcachefs", "jfs", "tmpfs":
	default:
		return false
	}
	for _, dir := range []string{"/proc/", "/sys/", "/run/", "/snap/", "/var/lib/docker/", "/var/lib/containers/", "/var/lib/kubelet/"} {
		if strings.HasPrefix(m.point, dir) {
			return false
		}
	}
	return m.point == "/dev/shm" || !strings.HasPrefix(m.point+"/", "/dev/")
}
