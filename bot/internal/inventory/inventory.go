// Package inventory finds out what runs on the machine, and answers the
// queries that package server names.
//
// It only reads: files beneath a root, the output of a few fixed commands, and
// the answers of the machine's own sites. It returns no file contents, command
// lines or environments, which is where secrets live.
package inventory

import (
	"context"
	"net"
	"path/filepath"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/sdk/server"
)

// Run runs a program on the machine, without a shell, and returns its
// standard output. An exit code other than 0 is an error; the output is
// returned all the same.
type Run func(ctx context.Context, argv ...string) (string, error)

// Engine is the container engine.
type Engine interface {
	// Present reports, without contacting it, whether there is one.
	Present() bool
	Containers(ctx context.Context) ([]server.Container, error)
	// Reclaimable returns the size of dangling images and unused build cache.
	Reclaimable(ctx context.Context) (uint64, error)
}

// Options connects an Inventory to a machine. Only Run is required.
type Options struct {
	// Root is where the machine's files are: "/" by default, "/hostfs" in a container.
	Root   string
	Run    Run
	Engine Engine
	// Loopback reaches the machine's own listeners; 127.0.0.1 by default.
	Loopback string
	// LookupHost is the system's resolver by default.
	LookupHost func(ctx context.Context, name string) ([]string, error)
	// Journalled reports whether Pipe itself changed the file at about that time.
	Journalled func(path string, changed time.Time) bool
}

// Inventory is safe for concurrent use. It does nothing until it is asked.
type Inventory struct {
	options Options
	files   files
	cpu     cpuMeter
	owners  socketOwners

	sitesMu sync.Mutex
	sites   server.Sites
	sitesAt time.Time
}

// New returns the inventory of a machine.
func New(options Options) *Inventory {
	if options.Loopback == "" {
		options.Loopback = "127.0.0.1"
	}
	if options.LookupHost == nil {
		options.LookupHost = net.DefaultResolver.LookupHost
	}
	return &Inventory{options: options, files: files{root: filepath.Join("/", options.Root)}}
}

// commandTimeout bounds each fixed command, so that a stuck one costs one check.
const commandTimeout = 20 * time.Second

const engineWait = 5 * time.Second

func (inv *Inventory) run(ctx context.Context, argv ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	return inv.options.Run(ctx, argv...)
}

func (inv *Inventory) hasEngine() bool {
	return inv.options.Engine != nil && inv.options.Engine.Present()
}

// Containers lists all containers, and none if there is no engine.
func (inv *Inventory) Containers(ctx context.Context) ([]server.Container, error) {
	if !inv.hasEngine() {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	return inv.options.Engine.Containers(ctx)
}

// someContainers is for answers that stand without containers, which a stuck
// engine must not hold up.
func (inv *Inventory) someContainers(ctx context.Context) ([]server.Container, error) {
	ctx, cancel := context.WithTimeout(ctx, engineWait)
	defer cancel()
	return inv.Containers(ctx)
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
