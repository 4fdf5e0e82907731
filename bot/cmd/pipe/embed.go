package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/pipe-chatops/pipe/bot/internal/app"
	"github.com/pipe-chatops/pipe/bot/internal/config"
)

// serveFunc runs a daemon until ctx ends.
type serveFunc func(daemon *app.App, ctx context.Context) error

// withOwnDaemon runs a daemon in this process for as long as use lasts.
func withOwnDaemon(ctx context.Context, cfg *config.Config, serve serveFunc, use func(context.Context, *app.App) error) (err error) {
	// The log would garble the screen, so it goes to a file that holds one run.
	log := &lazyFile{path: filepath.Join(cfg.DataDir, "chat.log")}
	defer log.Close()
	daemon, err := app.New(ctx, app.Options{Config: cfg, Version: version(), Build: build(cfg), LogTo: log})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, daemon.Close()) }()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	served := make(chan error, 1)
	go func() {
		served <- serve(daemon, ctx)
		stop()
	}()
	err = use(ctx, daemon)
	stop()
	return errors.Join(err, <-served)
}

// lazyFile is created by its first write, by when the data directory exists
// and is locked. slog serialises the writes.
type lazyFile struct {
	path string
	file *os.File
}

func (f *lazyFile) Write(p []byte) (n int, err error) {
	if f.file == nil {
		if f.file, err = os.OpenFile(f.path, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600); err != nil {
			return 0, err
		}
	}
	return f.file.Write(p)
}

func (f *lazyFile) Close() error { return f.file.Close() }
