package mcp

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/sdk/wire"
)

const (
	maxTools       = 1000
	maxToolName    = 200
	maxDescription = 2000
)

// remoteTool is a tool in its server's own words.
type remoteTool struct {
	Description string `json:"description"`
	Schema      string `json:"schema"`
	Annotations string `json:"annotations"`
	ReadOnly    bool   `json:"read_only"`
}

// toolSet holds tools under their server's names for them.
type toolSet map[string]remoteTool

func newToolSet(listed []*wire.RemoteTool) (toolSet, error) {
	if len(listed) > maxTools {
		return nil, fmt.Errorf("it has over %d tools", maxTools)
	}
	tools := toolSet{}
	for _, t := range listed {
		if _, twice := tools[t.GetName()]; twice || t.GetName() == "" || len(t.GetName()) > maxToolName {
			return nil, errors.New("it lists a tool whose name is empty, overlong or used twice")
		}
		tools[t.GetName()] = remoteTool{t.GetDescription(), t.GetSchema(), t.GetAnnotations(), t.GetReadOnly()}
	}
	return tools, nil
}

func (s toolSet) encode() []byte {
	encoded, _ := json.Marshal(s) // It holds only strings and booleans.
	return encoded
}

func (s toolSet) hash() string {
	sum := sha256.Sum256(s.encode())
	return hex.EncodeToString(sum[:])
}

// pins is what is known of one server's tools. It is replaced, never changed.
type pins struct {
	// settings is the hash of the server's settings, to which the rest belongs.
	settings string
	// Both are nil until the tools have been listed. The first listing counts as approved.
	approved, seen toolSet
	offered        func() []action.Tool
}

func newPins(s server, approved, seen toolSet) *pins {
	p := &pins{settings: s.Hash(), approved: approved, seen: seen}
	if maps.Equal(approved, seen) {
		p.seen = approved
	}
	p.offered = sync.OnceValue(func() []action.Tool { return offer(s.name, p) })
	return p
}

// unapproved returns the tools that are new or have changed.
func (p *pins) unapproved() toolSet {
	tools := maps.Clone(p.seen)
	maps.DeleteFunc(tools, func(name string, now remoteTool) bool {
		before, known := p.approved[name]
		return known && before == now
	})
	return tools
}

// describeChanges shows an admin how the given tools differ from the approved ones.
func (p *pins) describeChanges(tools toolSet) string {
	var out strings.Builder
	for _, name := range slices.Sorted(maps.Keys(tools)) {
		before, known := p.approved[name]
		now := tools[name]
		fmt.Fprintf(&out, "Tool %q\n", name)
		for _, part := range [][3]string{
			{"description", before.Description, now.Description}, {"annotations", before.Annotations, now.Annotations}, {"arguments", before.Schema, now.Schema},
		} {
			if part[1] != part[2] && known {
				fmt.Fprintf(&out, "  %s before: %q\n", part[0], action.Shorten(part[1], maxDescription))
			}
			if part[1] != part[2] {
				fmt.Fprintf(&out, "  %s now: %q\n", part[0], action.Shorten(part[2], maxDescription))
			}
		}
	}
	return out.String()
}

func (c *Client) pinsOf(ctx context.Context, s server) (*pins, error) {
	c.pinning.Lock()
	defer c.pinning.Unlock()
	return c.loadPins(ctx, s)
}

// loadPins needs c.pinning held.
func (c *Client) loadPins(ctx context.Context, s server) (*pins, error) {
	if p := c.pins[s.name]; p != nil && p.settings == s.Hash() {
		return p, nil
	}
	var approved, seen toolSet
	var stored [2][]byte
	err := c.config.DB.Row(ctx, `SELECT approved, seen FROM mcp_tools WHERE server = ? AND settings = ?`, s.name, s.Hash()).Scan(&stored[0], &stored[1])
	if err == nil {
		err = errors.Join(json.Unmarshal(stored[0], &approved), json.Unmarshal(stored[1], &seen))
	}
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return nil, fmt.Errorf("read the approved tools of %s: %w", s.name, err)
	}
	c.pins[s.name] = newPins(s, approved, seen)
	return c.pins[s.name], nil
}

// record stores the tools that were seen, unless that is nil, and adds to the approved ones.
func (c *Client) record(ctx context.Context, s server, seen, approve toolSet) (*pins, error) {
	c.pinning.Lock()
	defer c.pinning.Unlock()
	p, err := c.loadPins(ctx, s)
	if err != nil {
		return nil, err
	}
	if seen == nil {
		seen = p.seen
	}
	if p.seen != nil && maps.Equal(seen, p.seen) && len(approve) == 0 {
		return p, nil
	}
	approved := maps.Clone(p.approved)
	if approved == nil {
		approved = maps.Clone(seen)
	}
	maps.Copy(approved, approve)
	_, err = c.config.DB.Exec(ctx, `REPLACE INTO mcp_tools (server, settings, approved, seen) VALUES (?, ?, ?, ?)`,
		s.name, p.settings, approved.encode(), seen.encode())
	if err != nil {
		return nil, fmt.Errorf("save the tools of %s: %w", s.name, err)
	}
	c.pins[s.name] = newPins(s, approved, seen)
	return c.pins[s.name], nil
}
