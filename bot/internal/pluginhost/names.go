package pluginhost

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/sdk/wire"
)

// Names are the tools and commands of the core, which no plugin can take.
type Names struct {
	Tools, Commands []string
}

func (n Names) tool(name string) bool    { return slices.Contains(n.Tools, name) }
func (n Names) command(name string) bool { return slices.Contains(n.Commands, name) }

// ReservedNames are Pipe's tools and commands, its skills' included. They stay
// reserved while the feature behind one is turned off or not installed.
func ReservedNames() Names {
	return Names{
		Tools: strings.Fields(`execute_command read_file write_file change_directory git_command system_stats
			network_info server_history project load_tools server_md directory skill_manage vibe security_audit
			security_patch journal reminder routine_manage cron_manage target_manage remote_exec delegate
			web_search web_fetch software_info diagram pipe_update mcp_manage inbox`),
		Commands: strings.Fields(`status report changes chart health map alerts incidents news cost history audit
			vulns patch cleanup journal undo approvals yolo server directory vibe skills download routines reminders
			targets projects providers mcp web notifications update new help start stop run plugins file exit quit
			keep project target token snooze investigate fix audit_fix routine_fix
			backup_postgres fail2ban_ssh free_disk_space harden_ssh nginx_vhost swap update_container`),
	}
}

// CheckName says why an added plugin cannot have the name, if it cannot.
func CheckName(name string) error {
	if slices.Contains(bundledNames(), name) || name == action.CoreGroup {
		return fmt.Errorf("the name %q belongs to Pipe", name)
	}
	return (&wire.Manifest{Name: name}).Validate()
}

// checkNames refuses a stranger's manifest if it would shadow anything.
func (h *Host) checkNames(m *wire.Manifest, others []*plugin) error {
	if err := CheckName(m.GetName()); err != nil {
		return fmt.Errorf("%w; the plugin needs another", err)
	}
	owners := map[string]string{}
	for _, other := range others {
		if other.name == m.GetName() {
			continue
		}
		for _, t := range other.manifest.GetTools() {
			owners["tool "+t.GetName()] = "the " + other.name + " plugin"
		}
		for _, c := range other.manifest.GetCommands() {
			owners["command /"+c.GetName()] = "the " + other.name + " plugin"
		}
	}
	reserved := ReservedNames()
	for _, name := range slices.Concat(reserved.Tools, h.config.Taken().Tools) {
		owners["tool "+name] = "Pipe"
	}
	for _, name := range slices.Concat(reserved.Commands, h.config.Taken().Commands) {
		owners["command /"+name] = "Pipe"
	}
	var wanted []string
	for _, t := range m.GetTools() {
		wanted = append(wanted, "tool "+t.GetName())
		if strings.HasPrefix(t.GetName(), "mcp__") {
			owners["tool "+t.GetName()] = "Pipe's MCP servers"
		}
	}
	for _, c := range m.GetCommands() {
		wanted = append(wanted, "command /"+c.GetName())
	}
	for _, name := range wanted {
		if owner, ok := owners[name]; ok {
			return fmt.Errorf("the %s belongs to %s; the plugin needs another name for it", name, owner)
		}
	}
	return nil
}
