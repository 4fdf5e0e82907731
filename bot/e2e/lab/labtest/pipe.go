package labtest

import (
	"fmt"
	"os"
	"strings"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/internal/chat/telegram/telegramtest"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
)

// Where Pipe keeps its files on a server.
const (
	ConfigFile = "/etc/pipe/config.toml"
	DataDir    = "/var/lib/pipe"
)

const unit = `[Service]
ExecStart=` + BinDir + `/pipe serve --config ` + ConfigFile + `
User=root
WorkingDirectory=~
`

// PipeOptions are as for a Pipe outside the lab. Call Server.Expose for any
// further fake that the config names.
type PipeOptions = harness.Options

// Pipe is the daemon on a server, run by systemd as pipe.service, with its fakes.
type Pipe struct {
	Model                      *llmtest.Server
	Telegram                   *telegramtest.Server
	Admin, SecondAdmin, Viewer telegramtest.User

	server *Server
	starts int
}

// ConfigurePipe starts the fakes and writes the config, but starts no daemon.
func (s *Server) ConfigurePipe(options PipeOptions) *Pipe {
	s.t.Helper()
	outside := harness.New(s.t, options)
	p := &Pipe{
		Model: outside.Model, Telegram: outside.Telegram, server: s,
		Admin: outside.Admin, SecondAdmin: outside.SecondAdmin, Viewer: outside.Viewer,
	}
	if p.Model != nil {
		s.Expose(p.Model.URL)
	}
	if p.Telegram != nil {
		s.Expose(p.Telegram.URL)
	}
	config, err := os.ReadFile(outside.ConfigFile)
	harness.Must(s.t, err)
	s.Write(ConfigFile, strings.Replace(string(config), outside.DataDir, DataDir, 1))
	s.Run("chmod 600 " + ConfigFile)
	return p
}

// StartPipe installs Pipe and waits until it is up.
func (s *Server) StartPipe(options PipeOptions) *Pipe {
	s.t.Helper()
	p, service := s.ConfigurePipe(options), unit
	for _, variable := range options.Env {
		service += fmt.Sprintf("Environment=%q\n", variable)
	}
	s.Write("/etc/systemd/system/pipe.service", service)
	s.t.Cleanup(func() {
		if s.t.Failed() {
			s.t.Logf("the daemon's log:\n%s", p.Log())
		}
	})
	p.Serve()
	return p
}

// Serve starts the daemon and waits until it is up.
func (p *Pipe) Serve() {
	p.server.t.Helper()
	p.starts++
	p.server.Run("systemctl start pipe")
	p.server.Await(fmt.Sprintf(`[ "$(journalctl -o cat -u pipe | grep -c 'Pipe is running')" -ge %d ]`, p.starts))
}

// Stop ends the daemon as a restart would.
func (p *Pipe) Stop() {
	p.server.t.Helper()
	p.server.Run("systemctl stop pipe")
}

// Kill ends the daemon, and everything else in its unit, with SIGKILL.
func (p *Pipe) Kill() {
	p.server.t.Helper()
	p.server.Run("systemctl kill --signal=KILL pipe")
	p.server.Await("systemctl is-failed pipe")
}

// Log returns all that the daemon has logged, across restarts.
func (p *Pipe) Log() string {
	log, _ := p.server.Try("journalctl -o cat -u pipe")
	return log
}

// Audit returns the audit log.
func (p *Pipe) Audit() string {
	p.server.t.Helper()
	return p.server.Run("cat " + DataDir + "/audit.log")
}
