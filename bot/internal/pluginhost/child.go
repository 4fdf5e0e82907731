package pluginhost

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// maxHandshake bounds what is read of a plugin's real standard output.
const maxHandshake = 16 << 10

// child is go-plugin's handle on a process. Unlike its own, it does not
// believe the address that the plugin announces.
type child struct {
	process *process
	cmd     *exec.Cmd
	stdout  *os.File
	socket  string
}

func (c *child) Start(context.Context) error {
	stdout, theirs, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirs.Close()
	p := c.process
	c.stdout, c.cmd.Stdout, c.cmd.Stderr = stdout, theirs, p.log
	if err := c.cmd.Start(); err != nil {
		return errors.Join(err, stdout.Close())
	}
	context.AfterFunc(p.life, func() { _ = c.cmd.Process.Kill() }) // It may have exited already.
	return nil
}

// Wait is called once, when standard output has ended.
func (c *child) Wait(context.Context) error {
	p := c.process
	p.exit = errors.Join(c.cmd.Wait(), c.stdout.Close())
	p.stop()
	close(p.exited)
	<-p.ready
	if c.socket != "" {
		_ = os.Remove(c.socket) // The plugin may have removed it.
	}
	return p.exit
}

func (c *child) Kill(context.Context) error {
	c.process.stop()
	return nil
}

// PluginToHost accepts only a socket in the plugin's own directory. Anything
// else would have the daemon resolve a name or connect somewhere on its behalf.
func (c *child) PluginToHost(network, address string) (string, string, error) {
	if network != "unix" || address != filepath.Join(c.process.dirs.temp, filepath.Base(address)) {
		return "", "", errors.New("it announced an address outside its own directory")
	}
	c.socket = address
	return network, address, nil
}

func (*child) HostToPlugin(string, string) (string, string, error) {
	return "", "", errors.ErrUnsupported
}

func (c *child) ID() string {
	if c.cmd.Process == nil {
		return ""
	}
	return strconv.Itoa(c.cmd.Process.Pid)
}

func (c *child) Name() string                  { return c.process.spec.name }
func (c *child) Stdout() io.ReadCloser         { return io.NopCloser(io.LimitReader(c.stdout, maxHandshake)) }
func (*child) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }
func (*child) Diagnose(context.Context) string { return "" }
