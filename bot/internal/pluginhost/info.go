package pluginhost

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/pipe-chatops/pipe/sdk/wire"
)

// Info describes a plugin to a person. Every string is one line of plain text.
type Info struct {
	Name, Version, Description string
	Path, SHA256               string
	Bundled, Enabled, Running  bool

	Tools, Commands, Jobs []string
	// Grants complete "It may ...". Trust holds those that go beyond the gate's usual rules.
	Grants, Trust []string
	// Problems are sentences that say what is wrong and what to do.
	Problems []string
}

// List describes every installed plugin, Pipe's own first.
func (h *Host) List(ctx context.Context) ([]Info, error) {
	all, err := h.plugins(ctx)
	var infos []Info
	for _, p := range all {
		infos = append(infos, h.info(p))
	}
	return infos, err
}

func (h *Host) info(p *plugin) Info {
	m := p.manifest
	info := Info{
		Name: p.name, Version: oneLine(m.GetVersion(), maxLabel), Description: oneLine(m.GetDescription(), maxTitle),
		Path: p.file.path, SHA256: p.sha256, Bundled: p.bundled, Enabled: p.enabled, Running: h.isRunning(p.name),
		Grants: describeGrants(m), Trust: describeTrust(m.GetGrants()), Problems: h.problems(p),
	}
	if m == nil && p.name == mcpName {
		info.Description = "Starts with the first MCP server"
	}
	for _, t := range m.GetTools() {
		info.Tools = append(info.Tools, t.GetName()+": "+oneLine(t.GetDescription(), maxDetail))
	}
	for _, c := range m.GetCommands() {
		info.Commands = append(info.Commands, "/"+c.GetName()+": "+cmp.Or(oneLine(c.GetHelp(), maxTitle), "(for its buttons)"))
	}
	for _, job := range m.GetJobs() {
		when := "off"
		if schedule, _ := p.schedule(job); schedule.Daily {
			when = fmt.Sprintf("daily at %02d:%02d", schedule.Hour, schedule.Minute)
		} else if schedule.Every > 0 {
			when = "every " + schedule.Every.String()
		}
		info.Jobs = append(info.Jobs, job.GetName()+", "+when)
	}
	return info
}

func (h *Host) problems(p *plugin) []string {
	problems := p.settingsFaults()
	report := func(format string, args ...any) {
		problems = append(problems, oneLine(fmt.Sprintf(format, args...), maxDetail))
	}
	if p.broken != nil {
		report("It does not start: %v.", p.broken)
	}
	if file, err := stat(p.file.path); !p.bundled && err != nil {
		report("Its binary cannot be read: %v.", err)
	} else if !p.bundled && file != p.file {
		if sum, _ := checksum(file.path); sum != p.sha256 {
			report("Its binary has changed and will not run. If you trust the change, run `pipe plugin add %s`.", file.path)
		}
	}
	for _, t := range p.manifest.GetTools() {
		if h.config.Taken().tool(t.GetName()) {
			report("Its tool %s is left out, since Pipe has one of that name.", t.GetName())
		}
	}
	for _, c := range p.manifest.GetCommands() {
		if h.config.Taken().command(c.GetName()) {
			report("Its command /%s is left out, since Pipe has one of that name.", c.GetName())
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, job := range p.manifest.GetJobs() {
		if err := h.rounds[jobKey{p.name, job.GetName()}]; err != nil {
			report("The last round of its job %s failed: %v", job.GetName(), err)
		}
	}
	return problems
}

func describeGrants(m *wire.Manifest) []string {
	g := m.GetGrants()
	meaning := map[string]string{
		"command":    "run commands: reads unasked, changes by the same rules as the model's",
		"read_file":  "read files, with secrets redacted; a secret file asks first",
		"write_file": "write files, by the same rules as the model",
		"fetch":      "fetch public addresses that you typed or a search found; others ask first",
		"clone":      "clone git repositories and read their files, also private ones that this server's SSH keys open",
		"container":  "run its own code, unasked, in containers that see a workshop project and can reach any network, private ones too",
		"service":    "call the tools of approved MCP servers",
		"registry":   "change Pipe's memory, skills, targets, routines and MCP servers, asking each time",
		"inspect":    "see what runs here: ports, units, containers, sites, accounts",
	}
	var lines []string
	add := func(granted bool, line string) {
		if granted {
			lines = append(lines, line)
		}
	}
	for _, kind := range g.GetActions() {
		add(true, meaning[kind])
	}
	add(len(g.GetHosts()) > 0, "send what it has read, unasked, to "+strings.Join(g.GetHosts(), ", "))
	add(len(g.GetLists()) > 0, "read Pipe's lists: "+strings.Join(g.GetLists(), ", "))
	for _, s := range g.GetSecrets() {
		where := s.GetOrigin()
		if setting := oneLine(s.GetOriginSetting(), maxLabel); setting != "" {
			where = strings.TrimPrefix(where+" or the address in its setting "+setting, " or ")
		}
		add(true, fmt.Sprintf("have its secret %s sent to %s, without seeing it", s.GetName(), where))
	}
	add(g.GetModel(), "ask the model, without tools, at your cost")
	add(g.GetNotify(), "send alerts and reports to the admins")
	add(len(m.GetSections()) > 0, "add a section to /"+strings.Join(m.GetSections(), ", /"))
	return lines
}

func describeTrust(g *wire.Grants) []string {
	var lines []string
	if g.GetPreapproved() {
		lines = append(lines, "preapproved: its changes run without a question, even those that normally ask")
	}
	if g.GetMcp() {
		lines = append(lines, "mcp: it talks to your MCP servers and reports their tools")
	}
	if g.GetSearch() {
		lines = append(lines, "search: any public address that it names can be fetched unasked, which can carry data out")
	}
	return lines
}
