// Package mcptest provides MCP servers for tests.
package mcptest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Everything builds the go-sdk's example server as a static program, and returns its path.
func Everything(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "everything")
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, "github.com/modelcontextprotocol/go-sdk/examples/server/everything") //nolint:forbidigo // Only tests import this.
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build the example server: %v\n%s", err, out)
	}
	return path
}

// Server is an HTTP server with the tools look, which reads, and change. Both
// answer with their arguments and the Authorization header. An argument
// "please hang", "please crash" or "please flood" makes it misbehave.
type Server struct {
	URL string

	server *mcp.Server

	mu      sync.Mutex
	handler http.Handler
	calls   []string
	methods []string
}

// New starts a server. A stateless one speaks the protocol of 2026-07-28.
func New(t testing.TB, stateless bool) *Server {
	s := &Server{server: mcp.NewServer(&mcp.Implementation{Name: "fake"}, nil)}
	s.Offer("look", "Looks at things.", true)
	s.Offer("change", "Changes things.", false)
	s.Restart(stateless)
	listener := httptest.NewServer(s)
	t.Cleanup(func() {
		listener.CloseClientConnections()
		listener.Close()
	})
	s.URL = listener.URL + "/mcp"
	return s
}

// Restart forgets every session.
func (s *Server) Restart(stateless bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handler = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.server }, &mcp.StreamableHTTPOptions{Stateless: stateless})
}

// Offer adds or replaces a tool.
func (s *Server) Offer(name, description string, readOnly bool) {
	schema := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{"text": {Type: "string"}, "$top": {Type: "integer"}}}
	tool := &mcp.Tool{Name: name, Description: description, InputSchema: schema, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: readOnly}}
	s.server.AddTool(tool, func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		call := fmt.Sprintf("%s got %s from <%s>", name, request.Params.Arguments, request.Extra.Header.Get("Authorization"))
		s.mu.Lock()
		defer s.mu.Unlock()
		s.calls = append(s.calls, call)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: call}}, IsError: strings.Contains(call, "please fail")}, nil
	})
}

// Calls returns the answer to each tool call so far.
func (s *Server) Calls() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// Methods returns the method of each HTTP request so far.
func (s *Server) Methods() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.methods)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	s.mu.Lock()
	s.methods = append(s.methods, r.Method)
	handler := s.handler
	s.mu.Unlock()
	switch {
	case strings.Contains(r.Header.Get("Authorization"), "revoked"):
		w.WriteHeader(http.StatusUnauthorized)
	case bytes.Contains(body, []byte("please hang")):
		<-r.Context().Done()
	case bytes.Contains(body, []byte("please crash")):
		panic(http.ErrAbortHandler)
	case bytes.Contains(body, []byte("please flood")):
		w.Header().Set("Content-Type", "text/event-stream")
		for comment := ": " + strings.Repeat("x", 64<<10) + "\n\n"; r.Context().Err() == nil; {
			fmt.Fprint(w, comment)
		}
	default:
		handler.ServeHTTP(w, r)
	}
}
