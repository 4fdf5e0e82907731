package agent

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/llm"
)

const maxRepeats = 3

// progress is how far a turn has come. It is saved while the turn waits, so
// that an approval resets no limit.
type progress struct {
	Steps int `json:"steps"`
	// Repeats counts each call, by fingerprint, since another last changed something.
	Repeats map[string]int `json:"repeats,omitempty"`
	// Rejected lists the calls that were refused or denied.
	Rejected []string `json:"rejected,omitempty"`
	Stuck    bool     `json:"stuck,omitempty"`
}

// admit counts a call, and says why it must not run if it must not.
func (p *progress) admit(call llm.Call) error {
	if p.Repeats == nil {
		p.Repeats = map[string]int{}
	}
	id := fingerprint(call)
	p.Repeats[id]++
	switch {
	case p.Repeats[id] > maxRepeats:
		p.Stuck = true
		return fmt.Errorf("not run, because you have made this same call %d times already", maxRepeats)
	case slices.Contains(p.Rejected, id):
		return errors.New("not run, because this same call was refused or denied earlier in the turn; tell the person instead of trying again")
	}
	return nil
}

// learn takes note of how a call ended. After a change, running an earlier
// check again is a retest and no repeat.
func (p *progress) learn(call llm.Call, outcome action.Outcome) {
	id := fingerprint(call)
	journalled := slices.ContainsFunc(outcome.Results, func(r action.Result) bool { return r.Entry != "" })
	switch {
	case outcome.Status == action.Refused || outcome.Status == action.Denied:
		p.Rejected = append(p.Rejected, id)
	case outcome.Status == action.Done && (journalled || outcome.Approval != ""):
		maps.DeleteFunc(p.Repeats, func(other string, _ int) bool { return other != id })
	}
}

// fingerprint ignores the spacing and the order of a call's arguments.
func fingerprint(call llm.Call) string {
	args := []byte(call.Args)
	var fields map[string]json.RawMessage
	if json.Unmarshal(args, &fields) == nil {
		args, _ = json.Marshal(fields) // they were just decoded
	}
	sum := sha256.Sum256(append([]byte(call.Name+"\x00"), args...))
	return hex.EncodeToString(sum[:8])
}
