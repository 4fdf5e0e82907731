package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/sdk/server"
)

// Category is a kind of fact. Its text is stored, and shown as a heading.
type Category string

// The categories.
const (
	Accounts   Category = "Accounts"
	Keys       Category = "SSH keys"
	Setuid     Category = "Setuid programs"
	Access     Category = "Access settings"
	Ports      Category = "Ports"
	Cron       Category = "Cron"
	System     Category = "System"
	Units      Category = "Services"
	Containers Category = "Containers"
	Sites      Category = "Sites"
	Configs    Category = "Settings"
	Packages   Category = "Packages"
)

// Categories lists them in the order in which they are shown: security first.
func Categories() []Category {
	return []Category{Accounts, Keys, Setuid, Access, Ports, Cron, System, Units, Containers, Sites, Configs, Packages}
}

// Facts describes, for each category, each thing in it by name. No description
// is empty, and a category that is absent was not read.
type Facts map[Category]map[string]string

func index[T any](things []T, describe func(T) (name, description string)) map[string]string {
	facts := map[string]string{}
	for _, thing := range things {
		if name, description := describe(thing); description != "" && facts[name] == "" {
			facts[name] = description
		} else if description != "" && description != facts[name] {
			facts[name] += "; " + description
		}
	}
	return facts
}

// SystemFacts describes the system and its boot.
func SystemFacts(host server.Host) map[string]string {
	return map[string]string{"system": cmp.Or(host.OS, "unknown"), "kernel": cmp.Or(host.Kernel, "unknown"), bootFact: cmp.Or(host.BootID, "unknown")}
}

const bootFact = "boot"

// AccountFacts describes what each account may do.
func AccountFacts(accounts []server.Account) map[string]string {
	return index(accounts, func(a server.Account) (string, string) {
		description := fmt.Sprintf("uid %d, shell %s", a.UID, cmp.Or(a.Shell, "/bin/sh"))
		if len(a.Groups) > 0 {
			description += ", groups " + strings.Join(a.Groups, " ")
		}
		return a.Name, description
	})
}

// KeyFacts names each key "USER FINGERPRINT".
func KeyFacts(accounts []server.Account) map[string]string {
	facts := map[string]string{}
	for _, account := range accounts {
		for _, key := range account.Keys {
			facts[account.Name+" "+key.Fingerprint] = strings.TrimSpace(key.Type + " " + key.Comment)
		}
	}
	return facts
}

// SetuidFacts lists setuid programs.
func SetuidFacts(programs []string) map[string]string {
	return index(programs, func(path string) (string, string) { return path, "setuid" })
}

// ConfigFacts gives the digests of the files in Access, or of those in Configs.
func ConfigFacts(configs []server.ConfigFile, category Category) map[string]string {
	return index(configs, func(c server.ConfigFile) (string, string) {
		if slices.Contains([]string{"sshd", "sudoers", "pam", "preload"}, c.Kind) != (category == Access) {
			return "", ""
		}
		return c.Path, cmp.Or(c.Digest, "unreadable")
	})
}

// PortFacts leaves out high UDP ports, which clients open and close all day.
func PortFacts(ports []server.Port) map[string]string {
	return index(ports, func(p server.Port) (string, string) {
		name := fmt.Sprintf("%d/%s", p.Number, p.Protocol)
		switch {
		case p.Number >= 32768 && (p.Protocol == "udp" || !p.Public):
			return "", ""
		case p.Public:
			return name, "public, " + p.Owner()
		default:
			return name, "local, " + p.Owner()
		}
	})
}

// UnitFacts leaves out the units that come and go by themselves.
func UnitFacts(units []server.Unit) map[string]string {
	return index(units, func(u server.Unit) (string, string) {
		switch {
		case u.State == "failed":
			return u.Name, "failed"
		case u.Enabled && u.Triggered:
			return u.Name, "enabled, on demand"
		case u.Enabled:
			return u.Name, "enabled, " + u.State
		case u.Detail == "running" && !u.Triggered && !isTransient(u.Name):
			return u.Name, "active"
		default:
			return "", ""
		}
	})
}

func isTransient(unit string) bool {
	family, _, several := strings.Cut(unit, "-")
	return strings.Contains(unit, "@") || several && (family == "systemd" || family == "run" || family == "pipe")
}

// ContainerFacts includes the image's id, which changes when its tag does not.
func ContainerFacts(containers []server.Container) map[string]string {
	return index(containers, func(c server.Container) (string, string) {
		if c.OneOff {
			return "", ""
		}
		return c.Name, fmt.Sprintf("%s, %s@%s", c.State, c.Image, c.ImageID)
	})
}

// SiteFacts says where each domain leads.
func SiteFacts(sites []server.Site) map[string]string {
	return index(sites, func(s server.Site) (string, string) {
		description := fmt.Sprintf("%s on %d", s.Proxy, s.Port)
		for _, route := range s.Routes {
			description += fmt.Sprintf(", %s to %s", route.Path, cmp.Or(route.Container, route.Upstream, route.Directory))
		}
		return s.Domain, description
	})
}

// CronFacts describes scheduled jobs, whose arguments show only as a digest.
func CronFacts(jobs []server.CronJob) map[string]string {
	return index(jobs, func(j server.CronJob) (string, string) {
		name := j.Program
		if j.Program != j.File {
			name += " in " + j.File
		}
		return name, fmt.Sprintf("%s as %s, digest %s", j.Schedule, j.User, j.Digest)
	})
}

// PackageFacts gives each package's version.
func PackageFacts(packages []server.Package) map[string]string {
	return index(packages, func(p server.Package) (string, string) { return p.Name, p.Version })
}
