package action

import "encoding/json"

// Service calls a tool of an approved MCP server.
type Service struct {
	Server string          `json:"server"`
	Tool   string          `json:"tool"`
	Args   json.RawMessage `json:"args,omitempty"`
}
