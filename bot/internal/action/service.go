package action

import "encoding/json"

// Service uses an approved MCP server.
type Service struct {
	Server    string           `json:"server"`
	Operation ServiceOperation `json:"operation,omitempty"`
	// Tool is the server's own name for it, and Args a JSON object.
	Tool string          `json:"tool"`
	Args json.RawMessage `json:"args,omitempty"`
}

// ServiceOperation is what a Service does with its server.
type ServiceOperation string

const (
	// CallTool calls one tool.
	CallTool ServiceOperation = ""
	// ListTools asks the server what it offers now.
	ListTools ServiceOperation = "list"
	// AcceptTools approves the tools that were new or changed when last listed.
	AcceptTools ServiceOperation = "accept"
)
