package pluginhost

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/pipe-chatops/pipe/bot/internal/quota"
	"github.com/pipe-chatops/pipe/sdk/wire"
	"github.com/pipe-chatops/pipe/security/sandbox"
)

const startTimeout = time.Minute

// launchSpec is all that tells one process of a plugin from another.
type launchSpec struct {
	name    string
	file    fingerprint
	sha256  string
	account int64
	// home holds its directories. If it is empty they are thrown away.
	home   string
	diskMB int32
}

// process is one run of a plugin's binary.
type process struct {
	spec launchSpec
	log  *pluginLog
	life context.Context
	// stop kills the process. A plugin does nothing between calls, so it gets no notice.
	stop context.CancelFunc

	// ready is closed once dirs and client are set, or err is.
	ready  chan struct{}
	dirs   dirs
	client wire.PluginClient
	err    error
	// exited is closed once exit is set.
	exited chan struct{}
	exit   error
	// overfull is set if it was stopped for the size of its files.
	overfull atomic.Bool

	// The host's lock guards these.
	users int
	idle  *time.Timer
}

func newProcess(spec launchSpec, log *slog.Logger) *process {
	p := &process{spec: spec, ready: make(chan struct{}), exited: make(chan struct{})}
	p.life, p.stop = context.WithCancel(context.Background())
	p.log = &pluginLog{log: log.With("plugin", spec.name), onFlood: p.stop}
	return p
}

// run starts the process and returns when nothing is left of it.
func (p *process) run(box *sandbox.Sandbox) {
	defer p.stop()
	cleanUp, err := p.launch(box)
	if err != nil {
		p.err = fmt.Errorf("the plugin %s cannot start: %w", p.spec.name, err)
		p.stop()
	}
	close(p.ready)
	<-p.life.Done()
	cleanUp()
	if p.dirs.throwaway != "" {
		_ = os.RemoveAll(p.dirs.throwaway) // At worst the system's own clean-up finds it.
	}
}

func (p *process) launch(box *sandbox.Sandbox) (cleanUp func(), err error) {
	cleanUp = func() {}
	if p.dirs, err = makeDirs(p.spec); err != nil {
		return cleanUp, err
	}
	if p.exceedsDisk() {
		return cleanUp, fmt.Errorf("it %s", p.overLimit())
	}
	go p.watchDisk()
	handshake := wire.Handshake()
	launch, err := box.Plugin(sandbox.Plugin{
		Path: p.spec.file.path, SHA256: p.spec.sha256, StateDir: p.dirs.state, SocketDir: p.dirs.temp, UID: p.spec.uid(),
		Env: []string{handshake.MagicCookieKey + "=" + handshake.MagicCookieValue},
	})
	if err != nil {
		return cleanUp, err
	}
	client := goplugin.NewClient(p.clientConfig(launch.Cmd))
	cleanUp = func() {
		client.Kill()
		launch.Close()
	}
	err = launch.Start(func() error {
		_, err := client.Start()
		return p.diagnose(err)
	})
	if errors.Is(err, sandbox.ErrChecksum) {
		return cleanUp, fmt.Errorf("its binary has changed since it was added; if you trust the change, run `pipe plugin add %s`", p.spec.file.path)
	}
	if err != nil {
		return cleanUp, err
	}
	// Connecting opens a stream, which a plugin could leave unanswered.
	defer time.AfterFunc(startTimeout, p.stop).Stop()
	protocol, err := client.Client()
	if err != nil {
		return cleanUp, err
	}
	service, err := protocol.Dispense(wire.Service)
	p.client, _ = service.(wire.PluginClient)
	return cleanUp, err
}

func (p *process) exceedsDisk() bool {
	return quota.Exceeds(int64(p.spec.diskMB)<<20, p.dirs.state, p.dirs.temp)
}

// watchDisk lasts as long as the process.
func (p *process) watchDisk() {
	if quota.Await(p.life, p.exceedsDisk) {
		p.overfull.Store(true)
		p.stop()
	}
}

func (p *process) overLimit() string {
	return fmt.Sprintf("keeps over %d MB in %s; delete its files there, or raise plugins.%s.%s",
		p.spec.diskMB, filepath.Dir(p.dirs.state), p.spec.name, diskKey)
}

func (p *process) clientConfig(cmd *exec.Cmd) *goplugin.ClientConfig {
	// go-plugin makes a directory that goes unused here. In memory, a full disk cannot fail that.
	scratch := "/dev/shm"
	if info, err := os.Stat(scratch); err != nil || info.Mode()&os.ModeSticky == 0 {
		scratch = p.dirs.temp
	}
	return &goplugin.ClientConfig{
		HandshakeConfig: wire.Handshake(), Plugins: wire.Plugins(nil), AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC},
		SkipHostEnv: true, StartTimeout: startTimeout, UnixSocketConfig: &goplugin.UnixSocketConfig{TempDir: scratch},
		Logger: hclog.NewNullLogger(), SyncStdout: p.log, SyncStderr: p.log, PluginLogBufferSize: 1024,
		RunnerFunc: func(_ hclog.Logger, wanted *exec.Cmd, unused string) (runner.Runner, error) {
			cmd.Env = wanted.Env // The launcher passes on only the handshake.
			return &child{process: p, cmd: cmd}, os.Remove(unused)
		},
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(wire.MaxPluginMessage)), grpc.WithMaxHeaderListSize(64 << 10),
			grpc.WithStaticStreamWindowSize(1 << 20), grpc.WithStaticConnWindowSize(1 << 20),
			grpc.WithStreamInterceptor(refuseBroker),
		},
	}
}

// refuseBroker keeps go-plugin's broker shut. Pipe has no use for it, and each
// message on it would cost the daemon a goroutine.
func refuseBroker(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string,
	open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
	if strings.HasPrefix(method, "/plugin.GRPCBroker/") {
		return nil, errors.ErrUnsupported
	}
	return open(ctx, desc, conn, method, options...)
}

// diagnose rewords a failed handshake, for which go-plugin has only a list of guesses.
func (p *process) diagnose(err error) error {
	if err == nil {
		return nil
	}
	reason, _, _ := strings.Cut(err.Error(), "\n")
	if strings.HasPrefix(reason, "Unrecognized remote plugin message") || strings.HasPrefix(reason, "plugin exited") {
		return fmt.Errorf("it %s before its handshake; is it a Pipe plugin?", p.explain())
	}
	return errors.New(oneLine(reason, maxTitle))
}

// await waits until the process can take calls.
func (p *process) await(ctx context.Context) error {
	select {
	case <-p.ready:
		return p.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (p *process) ended() bool { return p.life.Err() != nil }

// explain completes "the plugin ..." for a process whose stream has broken.
func (p *process) explain() string {
	select {
	case <-p.exited:
	case <-time.After(5 * time.Second):
		return "broke the protocol"
	}
	flooded, cause := p.log.summary()
	switch {
	case p.overfull.Load():
		return p.overLimit()
	case flooded:
		return "flooded its log and was stopped"
	case strings.Contains(cause, "out of memory") || strings.Contains(cause, "cannot allocate memory"):
		return "ran out of memory"
	case p.exit == nil:
		return "exited"
	case cause == "":
		return fmt.Sprintf("crashed (%v)", p.exit)
	default:
		return fmt.Sprintf("crashed (%v: %s)", p.exit, cause)
	}
}

func statusMessage(err error) string { return status.Convert(err).Message() }
