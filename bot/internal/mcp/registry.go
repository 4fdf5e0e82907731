package mcp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate/executor"
	"github.com/pipe-chatops/pipe/bot/internal/mcp/settings"
)

// Registry is the registry's name, and that of its directory.
const Registry = "mcp"

const (
	maxServers = 20
	extension  = ".json"
)

// The registry's operations. The content of add is a server's JSON, and the
// key of install an add-on's name.
const (
	opAdd     = "add"
	opInstall = "install"
	opRemove  = "remove"
)

// server is an entry of the registry.
type server struct {
	name string
	settings.Server
}

func fileOf(name string) string { return filepath.Join(Registry, name+extension) }

// names lists the registry's files, whether or not they can be used.
func (c *Client) names() ([]string, error) {
	return executor.Entries(filepath.Join(c.config.DataDir, Registry), extension, settings.CheckName)
}

// servers returns the usable servers, with an error that names the others.
func (c *Client) servers() ([]server, error) {
	names, err := c.names()
	var servers []server
	for _, name := range names {
		s, broken := c.load(name)
		if err = errors.Join(err, broken); broken == nil {
			servers = append(servers, s)
		}
	}
	return servers, err
}

var errNoServer = errors.New("there is no MCP server")

// load reads a server anew each time, so that an undo or an edit counts at once.
func (c *Client) load(name string) (s server, err error) {
	absent := fmt.Errorf("%w named %q; /mcp list shows them", errNoServer, action.Shorten(name, 40))
	if settings.CheckName(name) != nil {
		return s, absent
	}
	file := filepath.Join(c.config.DataDir, fileOf(name))
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return s, absent
	}
	if s.name = name; err == nil {
		s.Server, err = settings.Decode(content)
	}
	if err == nil {
		err = s.Check(c.config.Redactor.HoldsSecret)
	}
	if err != nil {
		return server{}, fmt.Errorf("%s cannot be used: %w. Mend the file, or add the server again", file, err)
	}
	return s, nil
}

func (c *Client) addon(name string) (settings.Addon, error) {
	addons, err := settings.Addons(c.config.Catalogue)
	if err != nil {
		return settings.Addon{}, err
	}
	for _, addon := range addons {
		if addon.Name == name {
			return addon, nil
		}
	}
	return settings.Addon{}, fmt.Errorf("there is no add-on named %q; /mcp list shows them. For another server, give its address or JSON after the name", action.Shorten(name, 40))
}

// Edit implements executor.Registry. It neither starts nor contacts the server.
func (c *Client) Edit(ctx context.Context, _ action.Actor, change action.Registry) (edit executor.Edit, err error) {
	s := server{name: change.Key}
	switch change.Operation {
	case opRemove:
		return c.removing(change.Key)
	case opInstall:
		addon, err := c.addon(change.Key)
		if err != nil {
			return edit, err
		}
		s.Server = addon.Server
	case opAdd:
		if s.Server, err = settings.Decode([]byte(change.Content)); err == nil && len(s.AutoApprove) > 0 {
			err = errors.New("autoApprove is only for the catalogue's add-ons; leave it out")
		}
	default:
		return edit, fmt.Errorf("MCP servers have no operation %q; use add, install or remove", change.Operation)
	}
	if err := settings.CheckName(s.name); err != nil {
		return edit, err
	}
	if err == nil {
		edit, err = c.adding(ctx, s)
	}
	if err != nil {
		return edit, fmt.Errorf("%s cannot be added: %w", s.name, err)
	}
	return edit, nil
}

func (c *Client) adding(ctx context.Context, s server) (edit executor.Edit, err error) {
	// Reading them first lets the check know a stored secret when it sees one.
	values, err := c.config.Secrets.Values(s.Secrets()...)
	if err != nil {
		return edit, err
	}
	if err := s.Check(c.config.Redactor.HoldsSecret); err != nil {
		return edit, err
	}
	if s.URL == "" {
		if err := c.config.Launcher.Ready(ctx); err != nil {
			return edit, fmt.Errorf("it would run in a container. %w", err)
		}
	}
	if err := c.config.Plugins().CanLink(ctx); err != nil {
		return edit, err
	}
	edit = executor.Edit{File: fileOf(s.name), Content: s.Encode(), Summary: "add the MCP server " + s.name, Detail: s.String(), Warnings: s.Warnings()}
	names, err := c.names()
	switch {
	case err != nil:
		return edit, err
	case slices.Contains(names, s.name):
		edit.Warnings = append(edit.Warnings, "It replaces the server of that name, and inherits its state volume if both have one.")
	case len(names) >= maxServers:
		return edit, fmt.Errorf("there are %d servers already, which is the most; remove one first", maxServers)
	}
	for _, name := range s.Secrets() {
		edit.Warnings = append(edit.Warnings, c.secretWarning(s.name, name, values[name] != ""))
	}
	return edit, nil
}

func (c *Client) secretWarning(receiver, secret string, set bool) string {
	if !set {
		return "It will be given " + secret + ", which is not set yet."
	}
	others, _ := c.servers() // A broken one uses nothing.
	for _, other := range others {
		if other.name != receiver && slices.Contains(other.Secrets(), secret) {
			return fmt.Sprintf("It will be given %s, which belongs to the server %s.", secret, other.name)
		}
	}
	return "It will be given " + secret + "."
}

func (c *Client) removing(name string) (executor.Edit, error) {
	s, err := c.load(name)
	if errors.Is(err, errNoServer) {
		return executor.Edit{}, err
	}
	edit := executor.Edit{File: fileOf(name), Remove: true, Summary: "remove the MCP server " + name}
	if s.State {
		edit.Warnings = []string{"Its state volume is deleted with any sign-in that it holds. Undo does not bring that back."}
	}
	return edit, nil
}
