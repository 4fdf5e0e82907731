package inventory

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/pipe-chatops/pipe/sdk/server"
)

func (inv *Inventory) hasSystemd() bool { return inv.files.exists("/run/systemd/system") }

// Units lists the services that are running, enabled or in trouble, and failed
// units of other types. Without systemd there are none.
func (inv *Inventory) Units(ctx context.Context) ([]server.Unit, error) {
	if !inv.hasSystemd() {
		return nil, nil
	}
	output, err := inv.run(ctx, "systemctl", "list-units", "--all", "--plain", "--no-legend", "--no-pager", "--full",
		"--type=service,timer,socket,path,mount,swap")
	if err != nil {
		return nil, fmt.Errorf("systemctl list-units: %w", err)
	}
	// Reading the links costs far less than list-unit-files costs systemd.
	enabled := map[string]bool{}
	for _, link := range inv.files.glob("/etc/systemd/system/*.target.wants/*", "/etc/systemd/system/*.target.requires/*") {
		enabled[path.Base(link)] = true
	}
	var units []server.Unit
	triggered := map[string]bool{}
	for fields := range records(output) {
		if fields[0] == "●" || fields[0] == "*" {
			fields = fields[1:]
		}
		if len(fields) < 4 {
			continue
		}
		unit := server.Unit{Name: fields[0], State: fields[2], Detail: fields[3], Enabled: enabled[fields[0]] && fields[1] == "loaded"}
		suffix := path.Ext(unit.Name)
		if (suffix == ".timer" || suffix == ".socket" || suffix == ".path") && unit.State == "active" {
			triggered[strings.TrimSuffix(unit.Name, suffix)+".service"] = true
		}
		if unit.State == "failed" || suffix == ".service" && (unit.Enabled || unit.State != "inactive") {
			units = append(units, unit)
		}
	}
	for i := range units {
		units[i].Triggered = triggered[units[i].Name]
	}
	return units, nil
}
