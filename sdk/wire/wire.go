// Package wire is the gRPC protocol between Pipe's core and a plugin, with the
// rules that both ends check. Plugin authors use package sdk instead.
package wire

import (
	"context"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
)

const (
	// Version changes only when old plugins can no longer be served.
	Version = 1
	// Service is the name under which go-plugin dispenses a PluginClient.
	Service = "pipe"
	// ResumedOutcome is the request id that stands for the outcome in Resume.
	ResumedOutcome = 1

	// MaxPluginMessage bounds a message from a plugin, in bytes.
	MaxPluginMessage = 16 << 20
	// MaxCoreMessage bounds a message from the core, in bytes.
	MaxCoreMessage = 96 << 20
	// MaxState bounds a continuation, in bytes.
	MaxState = 1 << 20
)

// Handshake is what go-plugin checks before either side speaks gRPC.
func Handshake() plugin.HandshakeConfig {
	return plugin.HandshakeConfig{ProtocolVersion: Version, MagicCookieKey: "PIPE_PLUGIN", MagicCookieValue: "chatops"}
}

// Plugins returns go-plugin's table for both ends. The core passes nil.
func Plugins(server PluginServer) plugin.PluginSet {
	return plugin.PluginSet{Service: &binding{server: server}}
}

type binding struct {
	plugin.NetRPCUnsupportedPlugin
	server PluginServer
}

func (b *binding) GRPCServer(_ *plugin.GRPCBroker, s *grpc.Server) error {
	RegisterPluginServer(s, b.server)
	return nil
}

func (*binding) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return NewPluginClient(conn), nil
}
