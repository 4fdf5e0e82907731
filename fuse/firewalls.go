package fuse

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pipe-chatops/pipe/security/classify"
)

const unguardedWarning = "This could lock you out, and Pipe cannot revert it by itself. Keep a second session or a console open."

// saveTables names each table, since one that is not in use yet is otherwise
// left out and would keep the new rules. Comments and counters are dropped so
// that two readings can be compared.
const saveTables = `rules=$(%[1]s -t filter) || exit
{ echo "$rules"; for table in nat mangle raw; do %[1]s -t $table; done; } 2>/dev/null | sed -e '/^#/d' -e '/^:/s/\[[0-9]*:[0-9]*\]$/[0:0]/'`

func (p *planner) planFirewalls(ctx context.Context, effects classify.Effects) {
	for _, frontEnd := range effects.Firewalls {
		if p.guardState(ctx, state{Kind: firewall, Subject: frontEnd}) && frontEnd == "ufw" {
			for _, file := range []string{"/etc/ufw/user.rules", "/etc/ufw/user6.rules", "/etc/ufw/ufw.conf", "/etc/default/ufw"} {
				p.backUp(ctx, file, false)
			}
			p.addLoad(service{Name: "ufw", Roots: serverNamed("ufw").roots, Reload: command{Text: p.Work.privileged("ufw reload")}})
		}
	}
}

func (h holder) firewall(ctx context.Context, frontEnd string) ([]command, error) {
	switch frontEnd {
	case "iptables", "ip6tables":
		rules, err := h.machine.output(ctx, fmt.Sprintf(saveTables, h.work.privileged(frontEnd+"-save")+" 2>/dev/null"), nil)
		if err == nil && !strings.Contains(rules, "*filter") {
			rules += "*filter\n:INPUT ACCEPT [0:0]\n:FORWARD ACCEPT [0:0]\n:OUTPUT ACCEPT [0:0]\nCOMMIT\n"
		}
		restore := h.command(frontEnd + "-restore")
		restore.Input = rules
		return []command{restore}, err
	case "nft":
		rules, err := h.ask(ctx, "nft", "-s", "list", "ruleset")
		restore := h.command("nft", "-f", "-")
		restore.Input = "flush ruleset\n" + rules + "\n"
		if err == nil {
			// Rules that iptables made do not always read back.
			_, err = h.machine.output(ctx, h.command("nft", "-c", "-f", "-").Text, []byte(restore.Input))
		}
		return []command{restore}, err
	case "ufw":
		status, err := h.ask(ctx, "ufw", "status")
		if strings.Contains(status, "Status: active") {
			return []command{h.command("ufw", "--force", "enable")}, err
		}
		return []command{h.command("ufw", "disable")}, err
	default:
		return nil, errors.New("it offers no way to save its rules")
	}
}
