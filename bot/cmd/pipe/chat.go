package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/pipe-chatops/pipe/bot/internal/app"
	"github.com/pipe-chatops/pipe/bot/internal/chat/terminal"
	"github.com/pipe-chatops/pipe/bot/internal/config"
	"github.com/pipe-chatops/pipe/security/redact"
)

// runChat joins the running daemon, or runs one for as long as the chat lasts.
func runChat(cmd *cobra.Command, _ []string) error {
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	options := terminal.Options{
		In: cmd.InOrStdin(), Out: cmd.OutOrStdout(), Err: cmd.ErrOrStderr(),
		Greeting:    fmt.Sprintf("**Pipe %s.** Try `/status`, `/run df -h` or `/help`.", version()),
		HoldsSecret: redact.New(cfg.Secrets()...).HoldsSecret,
	}
	return joinOrServe(cmd.Context(), cfg, options, (*app.App).Run)
}

// serveFunc runs a daemon until ctx ends.
type serveFunc func(daemon *app.App, ctx context.Context) error //nolint:revive // the shape of a method expression

func joinOrServe(ctx context.Context, cfg *config.Config, options terminal.Options, serve serveFunc) error {
	client, err := terminal.Dial(cfg.DataDir)
	if errors.Is(err, terminal.ErrNoDaemon) {
		return chatWithOwnDaemon(ctx, cfg, options, serve)
	}
	if err != nil {
		return err
	}
	return client.Chat(ctx, options)
}

func chatWithOwnDaemon(ctx context.Context, cfg *config.Config, options terminal.Options, serve serveFunc) (err error) {
	// The log would garble the screen, so it goes to a file that holds one run.
	log := &lazyFile{path: filepath.Join(cfg.DataDir, "chat.log")}
	defer log.Close()
	daemon, err := app.New(ctx, app.Options{Config: cfg, Version: version(), LogTo: log})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, daemon.Close()) }()
	client, err := terminal.Dial(cfg.DataDir)
	if err != nil {
		return err
	}
	if hint := daemon.SetupHint(); hint != "" {
		options.Greeting += "\n\n" + hint
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	served := make(chan error, 1)
	go func() {
		served <- serve(daemon, ctx)
		stop()
	}()
	err = client.Chat(ctx, options)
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
