// Package client is the part of Pipe that parses what MCP servers send. It
// knows no server's address or secrets, and decides nothing: the core hands it
// a link, and the calls that the gate has allowed.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pipe-chatops/pipe/sdk"
)

const version = "1.0.0"

// stdioProtocol is the last version that opens with "initialize". Some servers
// exit or fall silent if anything else comes first, and stdio has no second try.
const stdioProtocol = "2025-11-25"

// Plugin returns the mcp plugin.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name: "mcp", Version: version, Description: "Speaks to the MCP servers that you add with /mcp",
		Grants: sdk.Grants{MCP: true}, Connect: connect,
	}
}

func connect(ctx context.Context, link sdk.Link) (sdk.Connection, error) {
	// With no capabilities, a server can ask for neither the model, the person nor a directory.
	client := mcp.NewClient(&mcp.Implementation{Name: "pipe", Version: version}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	var transport mcp.Transport = &mcp.IOTransport{Reader: link.Stdio, Writer: link.Stdio}
	options := &mcp.ClientSessionOptions{ProtocolVersion: stdioProtocol}
	if link.HTTP != nil {
		transport, options = &mcp.StreamableClientTransport{Endpoint: link.Endpoint, HTTPClient: link.HTTP, DisableStandaloneSSE: true}, nil
	}
	session, err := client.Connect(ctx, transport, options)
	if err != nil {
		return nil, fmt.Errorf("it does not answer as an MCP server (%w)", err)
	}
	return connection{session}, nil
}

type connection struct{ session *mcp.ClientSession }

func (c connection) Close() error { return c.session.Close() }

func (c connection) Tools(ctx context.Context) ([]sdk.RemoteTool, error) {
	var tools []sdk.RemoteTool
	for tool, err := range c.session.Tools(ctx, nil) {
		if err != nil {
			return nil, err
		}
		if tool == nil {
			continue
		}
		// Both were decoded from JSON, and come out with their keys in order.
		schema, _ := json.Marshal(tool.InputSchema)
		annotations, _ := json.Marshal(tool.Annotations)
		tools = append(tools, sdk.RemoteTool{
			Name: tool.Name, Description: tool.Description, Schema: schema, Annotations: annotations,
			ReadOnly: tool.Annotations != nil && tool.Annotations.ReadOnlyHint,
		})
	}
	return tools, nil
}

func (c connection) Call(ctx context.Context, tool string, args json.RawMessage) (sdk.RemoteResult, error) {
	result, err := c.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	// These codes are a server's answer. Others also stand for the library's own failures.
	if answer, ok := errors.AsType[*jsonrpc.Error](err); ok && (answer.Code == jsonrpc.CodeInvalidParams || answer.Code == jsonrpc.CodeInternalError) {
		return sdk.RemoteResult{Text: answer.Message, Failed: true}, nil
	}
	if err != nil {
		return sdk.RemoteResult{}, err
	}
	return sdk.RemoteResult{Text: render(result), Failed: result.IsError}, nil
}
