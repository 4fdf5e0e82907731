// Package socket opens the private unix sockets in the data directory.
package socket

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
)

// maxSocketPath fits sockaddr_un on both Linux and macOS.
const maxSocketPath = 100

// atSocket calls use with an address of the socket that is short enough for the kernel.
func atSocket(dataDir, name string, use func(*net.UnixAddr) error) error {
	dir, err := filepath.Abs(dataDir)
	if err != nil {
		return err
	}
	if len(filepath.Join(dir, name)) > maxSocketPath {
		var release func()
		if dir, release, err = shortName(dir); err != nil {
			return err
		}
		defer release()
	}
	return use(&net.UnixAddr{Net: "unix", Name: filepath.Join(dir, name)})
}

// Dial connects to a socket, however long its path.
func Dial(dataDir, name string) (conn *net.UnixConn, err error) {
	err = atSocket(dataDir, name, func(address *net.UnixAddr) error {
		conn, err = net.DialUnix("unix", nil, address)
		return err
	})
	return conn, err
}

// Listen opens a socket with mode 0600. Closing it leaves its file behind.
func Listen(dataDir, name string) (listener *net.UnixListener, err error) {
	if conn, err := Dial(dataDir, name); err == nil {
		conn.Close()
		return nil, errors.New("another Pipe is listening there; run pipe to join it")
	}
	path := filepath.Join(dataDir, name)
	_ = os.Remove(path) // Left by a crash, or absent; anything else fails below.
	err = atSocket(dataDir, name, func(address *net.UnixAddr) error {
		listener, err = net.ListenUnix("unix", address)
		return err
	})
	if err != nil {
		return nil, err
	}
	// A short name means something else by the time that the listener closes.
	listener.SetUnlinkOnClose(false)
	if err := os.Chmod(path, 0o600); err != nil {
		listener.Close()
		return nil, err
	}
	return listener, nil
}

// PeerUser names the user at the other end, who must be root or Pipe's own.
func PeerUser(conn *net.UnixConn) (string, error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return "", err
	}
	var uid int
	if failed := raw.Control(func(fd uintptr) { uid, err = peerUID(int(fd)) }); failed != nil || err != nil {
		return "", errors.Join(failed, err)
	}
	if uid != 0 && uid != os.Geteuid() {
		return "", fmt.Errorf("user %d may not join", uid)
	}
	if account, err := user.LookupId(strconv.Itoa(uid)); err == nil {
		return account.Username, nil
	}
	return strconv.Itoa(uid), nil
}
