package client

import (
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestRender(t *testing.T) {
	structured := map[string]int{"n": 1}
	for want, result := range map[string]mcp.CallToolResult{
		"one":     {Content: []mcp.Content{&mcp.TextContent{Text: "one"}}, StructuredContent: structured},
		`{"n":1}`: {StructuredContent: structured},
		"[an image (image/png, 3 bytes) is left out]\n[file:a]\ntext\n[an empty resource]": {Content: []mcp.Content{
			&mcp.ImageContent{MIMEType: "image/png", Data: []byte("png")},
			&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "file:a", Text: "text"}}, &mcp.EmbeddedResource{},
		}},
	} {
		if got := render(&result); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
