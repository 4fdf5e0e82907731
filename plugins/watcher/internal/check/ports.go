package check

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/alarm"
	"github.com/pipe-chatops/pipe/sdk"
)

// forgetPortAfter lets a known service be down for a while without its port
// being news when it returns.
const forgetPortAfter = 7 * show.Day

type portMemory struct {
	// Opened is zero for a port that counts as normal.
	Opened time.Time `json:",omitzero"`
	Seen   time.Time
}

func (r round) ports(context.Context) ([]alarm.Condition, error) {
	ports, err := r.Ports()
	if err != nil {
		return nil, err
	}
	learning, memories := r.state.Ports == nil, map[string]portMemory{}
	for number, memory := range r.state.Ports {
		if memory.Opened.IsZero() && r.Now.Sub(memory.Seen) < forgetPortAfter {
			memories[number] = memory
		}
	}
	var conditions []alarm.Condition
	for _, port := range ports {
		if !port.Public || port.Protocol != "tcp" {
			continue
		}
		number := strconv.Itoa(port.Number)
		memory, known := r.state.Ports[number]
		if memory.Seen = r.Now; !known && !learning {
			memory.Opened = r.Now
		}
		if !memory.Opened.IsZero() {
			c := alarm.Condition{
				Kind: "port", Subject: number, Level: sdk.Warning, ClearAfter: settle,
				Title:  "Port " + number + " is newly open to the network",
				Detail: fmt.Sprintf("It belongs to %s and is bound to %s.", port.Owner(), strings.Join(port.Addresses, " and ")),
				Over:   "Port " + number + " is closed again",
			}
			if r.accept(&c, memory.Opened, "Port "+number+" is still open") {
				memory.Opened = time.Time{}
			}
			conditions = append(conditions, c)
		}
		memories[number] = memory
	}
	r.state.Ports = memories
	return conditions, nil
}
