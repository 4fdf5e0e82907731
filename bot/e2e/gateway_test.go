package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	markclient "github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	mark "github.com/mark3labs/mcp-go/mcp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
)

const gatewayOn = "[gateway]\nlisten = \"127.0.0.1:0\"\n"

// outsideAgent calls a tool and returns the text of the result, or of the failure.
type outsideAgent func(tool string, args map[string]any) string

func (call outsideAgent) run(command string) string {
	return call("run_command", map[string]any{"command": command})
}

func (call outsideAgent) await(pending string) string {
	return call("get_approval", map[string]any{"id": pending[strings.LastIndex(pending, " ")+1:], "wait_seconds": 50})
}

func newToken(t *testing.T, p *harness.Pipe, name, role string) string {
	stdout, stderr, err := p.Run("", "token", "add", name, "--role", role)
	if err != nil || len(strings.Fields(stdout)) != 1 {
		t.Fatalf("token add: %v: %q %s", err, stdout, stderr)
	}
	return strings.TrimSpace(stdout)
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

func connectWithSDK(t *testing.T, over mcp.Transport) outsideAgent {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), over, nil)
	harness.Must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return func(tool string, args map[string]any) string {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
		if err != nil {
			return err.Error()
		}
		return result.Content[0].(*mcp.TextContent).Text
	}
}

func sdkOverHTTP(t *testing.T, p *harness.Pipe, token string) outsideAgent {
	return connectWithSDK(t, &mcp.StreamableClientTransport{Endpoint: p.Listener("gateway.listen") + "/mcp", HTTPClient: &http.Client{Transport: bearer(token)}})
}

func sdkOverStdio(t *testing.T, p *harness.Pipe, token string) outsideAgent {
	command := p.Command(t.Context(), "mcp")
	command.Env = append(command.Env, "PIPE_TOKEN="+token)
	return connectWithSDK(t, &mcp.CommandTransport{Command: command})
}

func markOverHTTP(t *testing.T, p *harness.Pipe, token string) outsideAgent {
	client, err := markclient.NewStreamableHttpClient(p.Listener("gateway.listen")+"/mcp", transport.WithHTTPHeaders(map[string]string{"Authorization": "Bearer " + token}))
	harness.Must(t, err)
	t.Cleanup(func() { _ = client.Close() })
	harness.Must(t, client.Start(t.Context()))
	_, err = client.Initialize(t.Context(), mark.InitializeRequest{Params: mark.InitializeParams{ClientInfo: mark.Implementation{Name: "test", Version: "1"}}})
	harness.Must(t, err)
	return func(tool string, args map[string]any) string {
		result, err := client.CallTool(t.Context(), mark.CallToolRequest{Params: mark.CallToolParams{Name: tool, Arguments: args}})
		if err != nil {
			return err.Error()
		}
		return result.Content[0].(mark.TextContent).Text
	}
}

func TestAnOutsideAgentChangesNothingWithoutAnAdmin(t *testing.T) {
	t.Parallel()
	for name, connect := range map[string]func(*testing.T, *harness.Pipe, string) outsideAgent{
		"go-sdk http": sdkOverHTTP, "go-sdk stdio": sdkOverStdio, "mcp-go http": markOverHTTP,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := harness.Start(t, harness.Options{NoModel: true, Config: gatewayOn})
			p.Write("app.ini", "port = 80\npassword = swordfish9\n")
			p.Write(".env", "PLAIN=visible\n")
			ci, other, viewer := connect(t, p, newToken(t, p, "ci", "admin")), connect(t, p, newToken(t, p, "other", "admin")), connect(t, p, newToken(t, p, "eye", "viewer"))

			harness.Contains(t, viewer.run("cat app.ini"), "port = 80", "password = [REDACTED")
			harness.Contains(t, viewer("server_status", nil), "Sandbox")
			harness.Contains(t, viewer.run("touch a"), "REFUSED")
			harness.Contains(t, ci.run("shred app.ini"), "REFUSED")
			harness.Contains(t, ci.run("cat .env"), "closed to outside agents")
			harness.Contains(t, ci("read_file", map[string]any{"path": ".env"}), "closed to outside agents")
			harness.Contains(t, ci("read_file", map[string]any{"path": p.ConfigFile}), "REFUSED")

			pending := ci.run("mkdir made")
			harness.Contains(t, pending, "PENDING")
			harness.Contains(t, other.await(pending), "no approval with that id")
			card := p.SecondAdmin.Wait("Approval needed", "mkdir made", "mcp:ci")
			if p.Exists("made") || p.Exists("a") {
				t.Fatal("a change ran unasked")
			}
			p.SecondAdmin.Press(card, "Approve")
			harness.Contains(t, ci.await(pending), "journal entry")
			harness.Contains(t, ci("journal", nil), "mkdir made")
			p.Admin.WaitButton("Undo")

			ci.run("mkdir late")
			_, _, err := p.Run("", "token", "revoke", "ci")
			harness.Must(t, err)
			harness.Lacks(t, ci.run("cat app.ini"), "port = 80")
			newToken(t, p, "ci", "admin")
			harness.Contains(t, p.Admin.Press(p.Admin.Wait("Approval needed", "mkdir late"), "Approve"), "lapsed")
			if !p.Exists("made") || p.Exists("late") {
				t.Errorf("made: %t, late: %t", p.Exists("made"), p.Exists("late"))
			}
		})
	}
}

func TestAskPipeOnlyReads(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{})
	p.Model.On("make a file", llmtest.Exec("touch a"), llmtest.Echo())
	harness.Contains(t, sdkOverStdio(t, p, "")("ask_pipe", map[string]any{"question": "make a file"}), "REFUSED", "Viewers")
}

func TestTheGatewayChecksEachRequest(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{NoModel: true, NoTelegram: true, Config: gatewayOn})
	token := newToken(t, p, "ci", "admin")
	const body = `{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`
	for _, test := range []struct{ header, value, want string }{
		{"Origin", "http://localhost:6274", "ask_pipe"},
		{"Origin", "https://localhost.evil.test", "403"},
		{"Authorization", "Bearer " + token + "x", "401"},
		{"Authorization", "", "401"},
		{"Mcp-Method", "tools/call", "-32020"},
	} {
		request, err := http.NewRequest(http.MethodPost, p.Listener("gateway.listen")+"/mcp", strings.NewReader(body))
		harness.Must(t, err)
		request.Header = http.Header{
			"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
			"Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {"tools/list"},
		}
		request.Header.Set(test.header, test.value)
		response, err := http.DefaultClient.Do(request)
		harness.Must(t, err)
		answer, err := io.ReadAll(response.Body)
		harness.Must(t, err)
		harness.Must(t, response.Body.Close())
		harness.Contains(t, fmt.Sprintf("%s %s", response.Status, answer), test.want)
	}
	files, _ := filepath.Glob(filepath.Join(p.DataDir, "*"))
	for _, file := range files {
		if content, _ := os.ReadFile(file); strings.Contains(string(content), token) {
			t.Errorf("%s holds the token", file)
		}
	}
}

func TestStdioAnswersPipedInputWithNoDaemon(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Options{NoModel: true, NoTelegram: true})
	stdout, stderr, err := p.Run(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-03-26","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"run_command","arguments":{"command":"expr 6000 + 7"}}}
`, "mcp")
	if err != nil {
		t.Fatalf("%v: %s", err, stderr)
	}
	harness.Contains(t, stdout, "2025-03-26", "6007")
}
