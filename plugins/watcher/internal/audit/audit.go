// Package audit finds the server's security weaknesses, and says how to mend each.
package audit

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/check"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

// smallMemory is the size below which a server needs swap.
const smallMemory = 2 << 30

// Result is what an audit found, and what it could not look at.
type Result struct {
	Findings  []sdk.Finding
	Unchecked []string
}

type audit struct {
	*check.Survey
	Result
	posture server.Posture
}

// Run audits the server.
func Run(ctx context.Context, survey *check.Survey) Result {
	a := &audit{Survey: survey}
	var err error
	if a.posture, err = server.QueryPosture.Ask(ctx, a.Call); a.checked("SSH, the firewall and the system's settings", err) {
		a.ssh()
		a.defences()
		for _, fact := range slices.Sorted(maps.Keys(a.posture.Unknown)) {
			a.Unchecked = append(a.Unchecked, fact+": "+a.posture.Unknown[fact])
		}
	}
	a.accounts()
	a.ports()
	a.containers()
	a.certificates()
	a.upkeep(ctx)
	return a.Result
}

func (a *audit) checked(what string, err error) bool {
	if err != nil {
		a.Unchecked = append(a.Unchecked, what+": "+show.Why(err))
	}
	return err == nil
}

func (a *audit) find(severity sdk.Severity, title, detail, fix string) {
	a.Findings = append(a.Findings, sdk.Finding{Severity: severity, Title: title, Detail: detail, Fix: fix})
}

// install returns the command that installs a package on this system.
func (a *audit) install(name string) string {
	switch a.posture.Family {
	case "rhel":
		return "dnf install -y " + name
	case "alpine":
		return "apk add " + name
	default:
		return "apt-get install -y " + name
	}
}

func (a *audit) defences() {
	p := a.posture
	if len(p.EmptyPasswords) > 0 {
		a.find(sdk.High, "No password protects "+show.List(p.EmptyPasswords, 3), "Anyone who reaches a log-in prompt gets in.",
			"Lock each with: passwd -l "+sdk.Quote(p.EmptyPasswords[0]))
	}
	if p.Firewall == "" && p.Unknown["firewall"] == "" {
		a.find(sdk.Medium, "No firewall is active", "Pipe cannot see one that your provider runs outside the server.", a.firewallFix())
	}
	if !p.AutoUpdates && p.Unknown["updates"] == "" {
		fix := a.install("unattended-upgrades") + `, and set APT::Periodic::Update-Package-Lists and APT::Periodic::Unattended-Upgrade to "1" in /etc/apt/apt.conf.d/20auto-upgrades.`
		if p.Family == "rhel" {
			fix = a.install("dnf-automatic") + " && systemctl enable --now dnf-automatic-install.timer"
		}
		a.find(sdk.Medium, "Security updates are not automatic", "", fix)
	}
	if len(p.OpenEnvFiles) > 0 {
		a.find(sdk.Medium, "Every user can read "+show.List(p.OpenEnvFiles, 3), "Such files usually hold passwords.",
			"Check that the application's user owns the file or is in its group, then: chmod o-rwx "+sdk.Quote(p.OpenEnvFiles[0]))
	}
	if p.TimeSync == "" {
		daemon := "chrony"
		if p.Family == "debian" {
			daemon = "systemd-timesyncd"
		}
		a.find(sdk.Low, "Nothing keeps the clock right", "Certificates, tokens and logs depend on it. In a container, that is the host's job.", a.install(daemon))
	}
}

// firewallFix opens SSH's ports before it closes anything.
func (a *audit) firewallFix() string {
	if a.posture.SSH == nil {
		return withheld + "find the port on which you reach this server: Pipe sees no OpenSSH server whose port it could keep open."
	}
	install, allow, enable := a.install("ufw"), " && ufw allow %d/tcp", " && ufw --force enable"
	if a.posture.Family == "rhel" {
		install, allow, enable = a.install("firewalld"), " && firewall-offline-cmd --add-port=%d/tcp", " && systemctl enable --now firewalld"
	}
	keep := slices.Clone(a.posture.SSH.Ports)
	ports, _ := a.Ports() // The audit of ports reports a failure.
	for _, port := range ports {
		if port.Public && port.Protocol == "tcp" && (port.Number == 80 || port.Number == 443 || port.Process == "sshd") {
			keep = append(keep, port.Number)
		}
	}
	slices.Sort(keep)
	for _, port := range slices.Compact(keep) {
		install += fmt.Sprintf(allow, port)
	}
	return "Allow every other port that must stay reachable too, then: " + install + enable
}

func (a *audit) certificates() {
	probes, err := a.Probes()
	if !a.checked("certificates", err) {
		return
	}
	var domains, troubles []string
	for _, probe := range probes {
		if c, bad := a.Certificate(probe); bad && !a.Settings.Ignores(c.Key()) {
			domains, troubles = append(domains, probe.Domain), append(troubles, c.Title+".")
		}
	}
	if len(domains) > 0 {
		a.find(sdk.Medium, "A bad or expiring certificate serves "+show.List(domains, 3), troubles[0],
			"Renew it (with certbot: certbot renew), then reload the web server.")
	}
}

func (a *audit) upkeep(ctx context.Context) {
	if updates, err := server.QueryUpdates.Ask(ctx, a.Call); a.checked("pending updates", err) && updates.Security > 0 {
		a.find(sdk.Medium, "Security updates are waiting", show.Count(updates.Security, "package")+" can be updated.", "Run /patch, or upgrade with the package manager.")
	}
	if reboot, err := server.QueryReboot.Ask(ctx, a.Call); a.checked("a pending reboot", err) && !reboot.Since.IsZero() {
		a.find(sdk.Low, "A reboot is due", "Updates have waited for it for "+show.Span(a.Now.Sub(reboot.Since))+".", "Reboot at a quiet time.")
	}
	if host, err := a.Host(); a.checked("swap", err) && host.Swap.Total == 0 && host.Memory.Total < smallMemory {
		a.find(sdk.Low, "There is no swap, and only "+show.Bytes(host.Memory.Total)+" of memory", "One spike makes the kernel kill a service.",
			"fallocate -l 2G /swapfile && chmod 600 /swapfile && mkswap /swapfile && swapon /swapfile, and add it to /etc/fstab.")
	}
}
