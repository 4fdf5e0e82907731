package gemini

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pipe-chatops/pipe/bot/internal/llm"
)

func TestStreams(t *testing.T) {
	var stream, path, body atomic.Pointer[string]
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, _ := io.ReadAll(r.Body)
		path.Store(&r.URL.Path)
		body.Store(new(string(content)))
		fmt.Fprint(w, *stream.Load())
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	defer server.Close()

	const half = `{"candidates":[{"content":{"parts":[{"text":"Half"}]}}]}`
	client := &Client{Thinking: "low"}
	endpoint := llm.Endpoint{Provider: "gemini", Model: "m", BaseURL: server.URL + "/proxy/v1beta/", Key: "key"}
	for text, want := range map[string]string{
		`[]`:             "ended early",
		`[` + half:       "broke off",
		`[` + half + `]`: "ended early",
		`[` + half + `,{"error":{"code":503,"message":"Busy"}}]`: "having trouble (Busy)",
		`[{"candidates":[{"finishReason":10}]}]`:                 "faulty tool call",
		`[{"candidates":[{"finishReason":"SOMETHING_NEW"}]}]`:    "SOMETHING_NEW",
		`[{"promptFeedback":{"blockReason":1}}]`:                 "declined",
		`[{},` + half + `,{"candidates":[{"content":{"parts":[{"text":"hm","thought":true},{"text":" more"}]},"finishReason":"STOP"}]}]`: "Half more",
		`[{"candidates":[{"content":{"parts":[{"functionCall":{"name":"f","args":{"n":9007199254740993}}}]},"finishReason":1}]}]`:        "9007199254740993",
	} {
		stream.Store(&text)
		response, err := client.Generate(t.Context(), endpoint, llm.Request{Messages: []llm.Message{{Role: llm.User, Text: "bad \xff byte"}}})
		if got := fmt.Sprint(response.Message.Text, response.Message.Calls, err); !strings.Contains(got, want) {
			t.Errorf("%s gave %s, want %q", text, got, want)
		}
	}
	if *path.Load() != "/proxy/v1beta/models/m:streamGenerateContent" || !strings.Contains(*body.Load(), `"thinkingLevel":"low"`) {
		t.Errorf("sent %s to %s", *body.Load(), *path.Load())
	}
	if n := connections.Load(); n != 1 {
		t.Errorf("%d connections; the library's gRPC client must not dial", n)
	}
}
