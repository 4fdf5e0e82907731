package sdk

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"time"
	_ "time/tzdata" // The sandbox hides the system's zone files.

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/pipe-chatops/pipe/sdk/wire"
)

// Serve runs the plugin until the core stops it. Call it from main. What the
// plugin writes to standard error reaches Pipe's log.
func Serve(p Plugin) {
	stderr := os.Stderr
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: wire.Handshake(),
		Plugins:         wire.Plugins(p.Server()),
		Logger:          hclog.New(&hclog.LoggerOptions{Output: stderr, Level: hclog.Error, DisableTime: true}),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options,
				grpc.MaxRecvMsgSize(wire.MaxCoreMessage), grpc.NumStreamWorkers(2),
				grpc.StaticStreamWindowSize(1<<20), grpc.StaticConnWindowSize(1<<20))...)
		},
	})
}

// Server returns the plugin's end of the protocol, for Serve and for sdktest.
func (p Plugin) Server() wire.PluginServer { return &server{plugin: p} }

type server struct {
	wire.UnimplementedPluginServer
	plugin      Plugin
	connections connections
}

func (s *server) Describe(context.Context, *wire.DescribeRequest) (*wire.Manifest, error) {
	return s.plugin.manifest()
}

func (s *server) Call(stream wire.Plugin_CallServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	start := first.GetStart()
	if start == nil {
		return errors.New("a call must open with Start")
	}
	link := newLink(stream)
	go link.receive()

	reply, err := s.run(stream.Context(), start, s.newCall(start, link))
	encoded := reply.encode()
	if err != nil {
		encoded = &wire.Reply{Error: valid(err.Error()), State: reply.State}
	}
	return link.send(&wire.PluginMessage{Message: &wire.PluginMessage_Reply{Reply: encoded}})
}

func (s *server) newCall(start *wire.Start, link *link) *Call {
	who := start.GetCaller()
	call := &Call{
		Caller: Caller{Name: who.GetName(), Admin: who.GetAdmin(), Background: who.GetBackground(), Observe: who.GetObserve(), Dir: who.GetDir()},
		Text:   start.GetText(), StateDir: start.GetStateDir(), Location: location(start),
		plugin: s.plugin.Name, settings: start.GetSettings(), link: link,
	}
	if resume := start.GetResume(); resume != nil {
		call.Resume = &Resume{State: resume.GetState(), Outcome: decodeOutcome(resume.GetOutcome(), wire.ResumedOutcome)}
	}
	return call
}

func location(start *wire.Start) *time.Location {
	if name := start.GetZone(); name != "" && name != "Local" {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone
		}
	}
	return time.FixedZone("", int(start.GetZoneOffsetSeconds()))
}

// run turns a panic into an error, so that the plugin's other calls live on.
func (s *server) run(ctx context.Context, start *wire.Start, call *Call) (reply Reply, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintf(os.Stderr, "a handler panicked: %v\n%s", cause, debug.Stack())
			reply, err = Reply{}, fmt.Errorf("the %s plugin has a bug (%v); Pipe's log has the details", s.plugin.Name, cause)
		}
	}()
	name := start.GetName()
	switch start.GetKind() {
	case wire.Start_KIND_TOOL:
		for _, t := range s.plugin.Tools {
			if t.name == name {
				return t.run(ctx, call, start.GetArgs())
			}
		}
	case wire.Start_KIND_COMMAND:
		for _, c := range s.plugin.Commands {
			if c.Name == name {
				return c.Run(ctx, call)
			}
		}
	case wire.Start_KIND_JOB:
		for _, j := range s.plugin.Jobs {
			if j.Name == name {
				return Reply{}, j.Run(ctx, call)
			}
		}
	case wire.Start_KIND_SECTION:
		for _, section := range s.plugin.Sections {
			if string(section.Page) == name {
				return section.Run(ctx, call)
			}
		}
	}
	return Reply{}, fmt.Errorf("the %s plugin has nothing named %q", s.plugin.Name, name)
}
