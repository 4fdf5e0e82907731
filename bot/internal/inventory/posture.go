package inventory

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/sdk/server"
)

// Posture gathers the facts for a security audit. What it cannot establish, it
// lists as unknown rather than as good or bad.
func (inv *Inventory) Posture(ctx context.Context) (server.Posture, error) {
	running := map[string]bool{}
	for _, process := range inv.processStats() {
		running[process.name] = true
	}
	units, _ := inv.Units(ctx)
	for _, unit := range units {
		running[unit.Name] = unit.State == "active"
	}
	// The kernel keeps 15 characters of a process's name.
	firstRunning := func(names ...string) string {
		if i := slices.IndexFunc(names, func(name string) bool { return running[name[:min(len(name), 15)]] || running[name+".service"] }); i >= 0 {
			return names[i]
		}
		return ""
	}
	posture := server.Posture{
		Family:       inv.family(),
		BanTool:      firstRunning("fail2ban", "fail2ban-server", "crowdsec", "sshguard"),
		TimeSync:     firstRunning("systemd-timesyncd", "chronyd", "ntpd", "openntpd", "ptp4l"),
		OpenEnvFiles: inv.openEnvFiles(),
		Unknown:      map[string]string{},
	}
	note := func(fact string, err error) {
		if err != nil {
			posture.Unknown[fact] = err.Error()
		}
	}
	var err error
	posture.SSH, err = inv.ssh(ctx)
	note("ssh", err)
	posture.EmptyPasswords, err = inv.emptyPasswords()
	note("passwords", err)
	posture.AutoUpdates, err = inv.autoUpdates()
	note("updates", err)
	if posture.Firewall = firstRunning("firewalld"); posture.Firewall == "" {
		posture.Firewall, err = inv.firewall(ctx)
		note("firewall", err)
	}
	return posture, nil
}

func (inv *Inventory) emptyPasswords() ([]string, error) {
	shadow, err := inv.files.read("/etc/shadow")
	if errors.Is(err, fs.ErrPermission) {
		return nil, errors.New("Pipe may not read /etc/shadow")
	}
	var names []string
	for _, row := range colonTable(inv.files.text("/etc/passwd")+"\n"+shadow, 7) {
		if row[1] == "" && !slices.Contains(names, row[0]) {
			names = append(names, row[0])
		}
	}
	return names, nil
}

func (inv *Inventory) autoUpdates() (bool, error) {
	f := inv.files
	switch inv.family() {
	case "debian":
		on := false
		for _, name := range f.glob("/etc/apt/apt.conf.d/*") {
			for fields := range records(f.text(name)) {
				if len(fields) > 1 && fields[0] == "APT::Periodic::Unattended-Upgrade" {
					on = strings.Trim(fields[1], `";`) != "0"
				}
			}
		}
		return on && f.exists("/usr/bin/unattended-upgrade"), nil
	case "rhel":
		return len(f.glob("/etc/systemd/system/timers.target.wants/dnf*-automatic*.timer")) > 0, nil
	default:
		return false, errors.New("Pipe knows the automatic updates of apt and dnf only")
	}
}

// firewall names what filters incoming connections. Docker's own rules, which
// only forward, and a ban tool's, which name single addresses, do not count.
func (inv *Inventory) firewall(ctx context.Context) (string, error) {
	if assignments(inv.files.text("/etc/ufw/ufw.conf"))["ENABLED"] == "yes" {
		return "ufw", nil
	}
	if inv.files.root != "/" {
		return "", errors.New("the machine's rules cannot be listed from inside a container")
	}
	ruleset, nftErr := inv.run(ctx, "nft", "list", "ruleset")
	if shutsInput(ruleset) {
		return "nftables", nil
	}
	rules, iptablesErr := inv.run(ctx, "iptables", "-S", "INPUT")
	for _, catchAll := range []string{"-P INPUT DROP", "-A INPUT -j DROP", "-A INPUT -j REJECT"} {
		if strings.Contains(rules, catchAll) {
			return "iptables", nil
		}
	}
	installed := inv.files.exists("/usr/sbin/nft", "/sbin/nft", "/usr/sbin/iptables", "/sbin/iptables")
	if nftErr != nil && iptablesErr != nil && installed {
		if os.Geteuid() != 0 {
			return "", errors.New("only root may list the firewall's rules")
		}
		return "", fmt.Errorf("its rules cannot be listed (nft: %w; iptables: %w)", nftErr, iptablesErr)
	}
	return "", nil
}

// shutsInput looks in nft's input chains for a policy or a last resort that turns packets away.
func shutsInput(ruleset string) bool {
	inputChain := false
	for words := range records(ruleset) {
		line := strings.Join(words, " ")
		inputChain = strings.Contains(line, "hook input") || inputChain && line != "}"
		if words[0] == "counter" && len(words) > 5 {
			words = words[5:] // counter packets N bytes N
		}
		if inputChain && (strings.Contains(line, "policy drop") || words[0] == "drop" || words[0] == "reject") {
			return true
		}
	}
	return false
}

func (inv *Inventory) openEnvFiles() []string {
	var open []string
	for _, dir := range []string{"/srv", "/opt", "/var/www", "/home", "/root", "/data", "/app"} {
		inv.files.walk(dir, 4, 20_000, func(name string, entry fs.DirEntry) {
			isEnv := entry.Name() == ".env" || strings.HasPrefix(entry.Name(), ".env.")
			isSample := slices.Contains([]string{".example", ".sample", ".template", ".dist", ".test"}, path.Ext(name))
			if isEnv && !isSample && inv.readableByAll(name) {
				open = append(open, name)
			}
		})
	}
	slices.Sort(open)
	return open
}

func (inv *Inventory) readableByAll(name string) bool {
	for needed := fs.FileMode(0o004); name != "/"; name, needed = path.Dir(name), 0o001 {
		if info, err := inv.files.stat(name); err != nil || info.Mode()&needed == 0 {
			return false
		}
	}
	return true
}
