package socket

import (
	"os"

	"golang.org/x/sys/unix"
)

func peerUID(fd int) (int, error) {
	credentials, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return 0, err
	}
	return int(credentials.Uid), nil
}

// shortName gives a directory a second name, valid until release.
func shortName(dir string) (name string, release func(), err error) {
	holder, err := os.MkdirTemp("/tmp", "pipe")
	if err != nil {
		return "", nil, err
	}
	release = func() { _ = os.RemoveAll(holder) }
	if err := os.Symlink(dir, holder+"/d"); err != nil {
		release()
		return "", nil, err
	}
	return holder + "/d", release, nil
}
