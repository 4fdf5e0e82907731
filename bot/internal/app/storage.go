package app

import (
	"context"
	"errors"
	"path/filepath"
	"syscall"

	"github.com/pipe-chatops/pipe/bot/internal/config"
	"github.com/pipe-chatops/pipe/bot/internal/store"
	"github.com/pipe-chatops/pipe/bot/internal/tools"
	"github.com/pipe-chatops/pipe/security/audit"
	"github.com/pipe-chatops/pipe/security/redact"
)

func (a *App) wireStorage(ctx context.Context) error {
	lock, err := LockDataDir(a.config.DataDir)
	if err != nil {
		return err
	}
	a.closers = append(a.closers, lock.Close)
	if a.db, err = store.Open(ctx, a.config.DataDir); err != nil {
		return err
	}
	a.closers = append(a.closers, a.db.Close)
	if a.audit, err = audit.Open(filepath.Join(a.config.DataDir, audit.FileName)); err != nil {
		return err
	}
	a.addCommands(tools.History(a.audit))
	return nil
}

// record writes to the audit log. If that fails the entry goes to the daemon's
// log instead, since a full disk must not stop the work that would free it.
func (a *App) record(entry audit.Entry) {
	entry.What, entry.Result = a.secrets.Redactor.Text(entry.What), a.secrets.Redactor.Text(entry.Result)
	a.recorded.add(string(entry.Kind))
	err := a.audit.Append(entry)
	if errors.Is(err, syscall.ENOSPC) && a.db.Reserve().Release() {
		err = a.audit.Append(entry)
	}
	if err != nil {
		a.log.Error("cannot write the audit log", "entry", entry.String(), "error", err)
	}
}

// secrets redacts what goes to the model and the chat. Even with
// security.redact off it hides Pipe's own secrets.
type secrets struct {
	*redact.Redactor
	onlyOwn bool
}

func newSecrets(cfg *config.Config) secrets {
	return secrets{Redactor: redact.New(cfg.Secrets()...), onlyOwn: !cfg.Security.Redact}
}

func (s secrets) Text(text string) string {
	if s.onlyOwn {
		return s.Known(text)
	}
	return s.Redactor.Text(text)
}
