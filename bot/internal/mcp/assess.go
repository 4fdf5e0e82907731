package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
	"github.com/pipe-chatops/pipe/security/classify"
	"github.com/pipe-chatops/pipe/security/policy"
)

const (
	maxArgs = 256 << 10
	// maxChanges bounds the changes on one card.
	maxChanges = 20_000
)

func reading() classify.Result {
	return classify.Result{Verdict: classify.Safe, Reason: classify.ReasonRead, Sentence: classify.ReasonRead.Sentence()}
}

func asking(sentence string) classify.Result {
	return classify.Result{Verdict: classify.Confirm, Reason: classify.ReasonEgress, Sentence: sentence}
}

func toolChanged() classify.Result {
	return asking("The tool is new, or its description, annotations or arguments have changed since it was approved.")
}

// Assess implements gate.Executor, from what was last seen of the server.
func (c *Client) Assess(ctx context.Context, request gate.Request) (gate.Assessment, error) {
	service := request.Action.Service
	if request.Action.Target != "" {
		return gate.Assessment{}, errors.New("MCP servers are used from this machine; leave the target out")
	}
	s, p, err := c.find(ctx, service.Server)
	if err != nil {
		return gate.Assessment{}, err
	}
	switch service.Operation {
	case action.CallTool:
		return c.assessCall(s, p, request)
	case action.ListTools:
		a := gate.Assessment{Result: reading(), Summary: "mcp " + s.name + ": list the tools", Taints: true}
		if !request.Actor.IsAdmin() {
			a.Result = asking("It restarts the server.")
		}
		return a, nil
	case action.AcceptTools:
		return gate.Assessment{
			Result: toolChanged(), Summary: "mcp " + s.name + ": accept its new and changed tools", SparesServers: true, ChangesPipe: true,
		}, nil
	default:
		return gate.Assessment{}, fmt.Errorf("an MCP server has no operation %q", service.Operation)
	}
}

func (c *Client) find(ctx context.Context, name string) (server, *pins, error) {
	s, err := c.load(name)
	if err != nil {
		return s, nil, err
	}
	p, err := c.pinsOf(ctx, s)
	return s, p, err
}

func (c *Client) assessCall(s server, p *pins, request gate.Request) (gate.Assessment, error) {
	service, actor := request.Action.Service, request.Actor
	tool, known := p.seen[service.Tool]
	if !known {
		return gate.Assessment{}, fmt.Errorf("%s has no tool named %q; /mcp tools %[1]s lists them, and /mcp reload %[1]s looks again", s.name, action.Shorten(service.Tool, 80))
	}
	args, err := compactArgs(service.Args)
	if err != nil {
		return gate.Assessment{}, err
	}
	a := gate.Assessment{Summary: fmt.Sprintf("mcp %s: %q", s.name, service.Tool), Taints: true, OutsideService: true}
	if c.HideSecrets(); holdsSecret(args, c.config.Redactor.HoldsSecret) {
		a.Result = classify.Result{Verdict: classify.Forbidden, Reason: classify.ReasonSecret, Sentence: "An argument holds what looks like a secret, and those do not leave this server."}
		return a, nil
	}
	a.Summary += " " + action.Shorten(string(args), 200)
	inPerson := actor.IsAdmin() && (actor.Origin == policy.Typed || actor.Origin == policy.Model)
	switch approved, known := p.approved[service.Tool]; {
	case !known || approved != tool:
		a.Result = toolChanged()
	case s.AskAlways:
		a.Result, a.SparesServers = asking("This server is set to askAlways."), tool.ReadOnly
	case tool.ReadOnly, inPerson && !c.config.Observe && slices.Contains(s.AutoApprove, service.Tool):
		a.Result = reading()
	default:
		a.Result = asking("The server does not declare this tool read-only.")
	}
	return a, nil
}

func compactArgs(args json.RawMessage) ([]byte, error) {
	if len(args) == 0 {
		return []byte("{}"), nil
	}
	var compact bytes.Buffer
	if len(args) > maxArgs || json.Compact(&compact, args) != nil || compact.Bytes()[0] != '{' {
		return nil, fmt.Errorf("a tool's arguments must be a JSON object of at most %d KiB", maxArgs>>10)
	}
	return compact.Bytes(), nil
}

// holdsSecret judges each value of compact JSON as the server will read it,
// alone and under its key.
func holdsSecret(args []byte, holds func(text string) bool) bool {
	decoder := json.NewDecoder(bytes.NewReader(args))
	decoder.UseNumber()
	for key := ""; ; {
		token, err := decoder.Token()
		if err != nil {
			return false
		}
		text := fmt.Sprint(token)
		_, isText := token.(string)
		if holds(text) || isText && key != "" && !isCursor(key) && holds(fmt.Sprintf("%q: %q", key, text)) {
			return true
		}
		if key = ""; bytes.HasPrefix(args[decoder.InputOffset():], []byte(":")) {
			key = text
		}
	}
}

// isCursor reports whether a key such as pageToken holds a place in a list.
func isCursor(key string) bool {
	kind, isToken := strings.CutSuffix(strings.ToLower(key), "token")
	return isToken && slices.ContainsFunc([]string{"page", "pagination", "next", "continuation", "sync", "skip", "delta"}, func(word string) bool {
		return strings.Contains(kind, word)
	})
}

// shown is what a card stood for. Hashes tie an approval to it.
type shown struct {
	Settings string `json:"settings"`
	Tools    string `json:"tools"`
}

// concerned returns the tools that an action would call or approve.
func concerned(service *action.Service, p *pins) toolSet {
	if service.Operation == action.AcceptTools {
		return p.unapproved()
	}
	return toolSet{service.Tool: p.seen[service.Tool]}
}

func showing(service *action.Service, p *pins) shown {
	return shown{Settings: p.settings, Tools: concerned(service, p).hash()}
}

// Prepare implements gate.Executor.
func (c *Client) Prepare(ctx context.Context, request gate.Request, _ gate.Assessment) (gate.Prepared, error) {
	service := request.Action.Service
	s, p, err := c.find(ctx, service.Server)
	if err != nil {
		return gate.Prepared{}, err
	}
	preview := action.Preview{Notes: []string{"The server is " + s.String()}, Undo: "It cannot be undone."}
	changed := p.unapproved()
	if service.Operation == action.CallTool {
		var args bytes.Buffer
		_ = json.Indent(&args, service.Args, "", "  ") // Assess has checked them; none are shown as nothing.
		preview.Detail = args.String() + "\n"
		if _, isChanged := changed[service.Tool]; isChanged {
			changed = concerned(service, p)
		} else {
			changed = nil
		}
	}
	changes := p.describeChanges(changed)
	if len(changes) > maxChanges {
		preview.Warnings = []string{fmt.Sprintf("The changes to %d tools are too long to show whole.", len(changed))}
	}
	preview.Detail = strings.TrimSpace(preview.Detail + action.Clip(changes, maxChanges))
	state, err := json.Marshal(showing(service, p))
	return gate.Prepared{Preview: preview, State: state}, err
}
