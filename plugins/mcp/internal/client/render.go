package client

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// render turns a result into text, and names what is not text.
func render(result *mcp.CallToolResult) string {
	var parts []string
	hasText := false
	for _, content := range result.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			parts, hasText = append(parts, c.Text), true
		case *mcp.ImageContent:
			parts = append(parts, leftOut("an image", c.MIMEType, c.Data))
		case *mcp.AudioContent:
			parts = append(parts, leftOut("a recording", c.MIMEType, c.Data))
		case *mcp.ResourceLink:
			parts = append(parts, fmt.Sprintf("[link to %s: %s]", c.Name, c.URI))
		case *mcp.EmbeddedResource:
			parts = append(parts, renderResource(c.Resource))
		default:
			parts = append(parts, "[content of an unknown kind is left out]")
		}
	}
	// A server that sends text beside structured content repeats itself.
	if result.StructuredContent != nil && !hasText {
		structured, _ := json.Marshal(result.StructuredContent) // It was decoded from JSON.
		parts = append(parts, string(structured))
	}
	return strings.Join(parts, "\n")
}

func renderResource(resource *mcp.ResourceContents) string {
	switch {
	case resource == nil:
		return "[an empty resource]"
	case len(resource.Blob) > 0:
		return leftOut(resource.URI, resource.MIMEType, resource.Blob)
	default:
		return "[" + resource.URI + "]\n" + resource.Text
	}
}

func leftOut(what, mime string, data []byte) string {
	return fmt.Sprintf("[%s (%s, %d bytes) is left out]", what, mime, len(data))
}
