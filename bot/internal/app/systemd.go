package app

import (
	"context"

	"github.com/coreos/go-systemd/v22/daemon"
)

// wireSystemd reports readiness, and feeds the watchdog while the database
// answers. A chat's outage is no reason for a restart.
func (a *App) wireSystemd(context.Context) error {
	a.services = append(a.services, func(ctx context.Context) error {
		if _, err := daemon.SdNotify(false, daemon.SdNotifyReady); err != nil {
			a.log.Warn("cannot tell systemd that Pipe is ready", "error", err)
		}
		<-ctx.Done()
		_, err := daemon.SdNotify(false, daemon.SdNotifyStopping)
		return err
	})
	if limit, _ := daemon.SdWatchdogEnabled(false); limit > 0 {
		a.every(limit/3, "feed the watchdog", func(ctx context.Context) error {
			if err := a.db.Ping(ctx); err != nil {
				return err
			}
			_, err := daemon.SdNotify(false, daemon.SdNotifyWatchdog)
			return err
		})
	}
	return nil
}
