package inventory

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
	"go.yaml.in/yaml/v3"

	"github.com/pipe-chatops/pipe/sdk/server"
)

// traefikFile is the part of Traefik's dynamic settings that routes domains.
type traefikFile struct {
	HTTP struct {
		Routers map[string]struct {
			Rule        string
			Service     string
			EntryPoints []string `yaml:"entryPoints"`
			TLS         *struct{}
		}
		Services map[string]struct {
			LoadBalancer struct{ Servers []struct{ URL string } } `yaml:"loadBalancer"`
		}
	}
}

func (s *siteFinder) traefik() {
	for _, name := range s.files.glob("/etc/traefik/*.*", "/etc/traefik/*/*.*") {
		var settings traefikFile
		var err error
		switch path.Ext(name) {
		case ".yml", ".yaml":
			err = yaml.Unmarshal([]byte(s.load(name)), &settings)
		case ".toml":
			err = toml.Unmarshal([]byte(s.load(name)), &settings)
		}
		if err != nil {
			// The parser's own words could quote a secret.
			s.problems = append(s.problems, "Sites may be missing: "+name+" does not parse.")
		}
		for _, key := range slices.Sorted(maps.Keys(settings.HTTP.Routers)) {
			router := settings.HTTP.Routers[key]
			domains, prefix := traefikRule(router.Rule)
			site := server.Site{Proxy: "traefik", Source: name, TLS: router.TLS != nil || secureEntry(strings.Join(router.EntryPoints, ","))}
			site.Port = standardPort(site.TLS)
			for _, target := range settings.HTTP.Services[strings.TrimSuffix(router.Service, "@file")].LoadBalancer.Servers {
				site.Routes = append(site.Routes, server.Route{Path: prefix, Upstream: upstreamOf(target.URL)})
			}
			s.add(site, domains...)
		}
	}
}

// containerSites finds the domains that Traefik's labels and nginx-proxy's
// variables send to a container.
func (s *siteFinder) containerSites(container server.Container) {
	routing, source := container.Routing, "container "+container.Name
	if container.State != "running" && container.State != "restarting" {
		return
	}
	for domain := range strings.SplitSeq(routing["VIRTUAL_HOST"], ",") {
		domain = strings.TrimSpace(domain)
		secure := slices.Contains(strings.Fields(strings.ReplaceAll(routing["LETSENCRYPT_HOST"], ",", " ")), domain)
		s.add(server.Site{
			Proxy: "nginx-proxy", Source: source, TLS: secure, Port: standardPort(secure),
			Routes: []server.Route{{Path: "/", Container: container.Name}},
		}, domain)
	}
	if routing["traefik.enable"] == "false" {
		return
	}
	for _, label := range slices.Sorted(maps.Keys(routing)) {
		router, isRule := strings.CutSuffix(label, ".rule")
		if !isRule {
			continue
		}
		domains, prefix := traefikRule(routing[label])
		secure := routing[router+".tls"] == "true" || routing[router+".tls.certresolver"] != "" || secureEntry(routing[router+".entrypoints"])
		s.add(server.Site{
			Proxy: "traefik", Source: source, TLS: secure, Port: standardPort(secure),
			Routes: []server.Route{{Path: prefix, Container: container.Name}},
		}, domains...)
	}
}

// secureEntry goes by the customary names of the entry point on port 443.
func secureEntry(names string) bool {
	return strings.Contains(names, "websecure") || strings.Contains(names, "https")
}

var traefikMatcher = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(!?)\b(Host|PathPrefix)\(([^)]*)\)`) })

func traefikRule(rule string) (domains []string, prefix string) {
	prefix = "/"
	for _, match := range traefikMatcher().FindAllStringSubmatch(rule, -1) {
		values := strings.FieldsFunc(match[3], func(r rune) bool { return strings.ContainsRune("`\", ", r) })
		switch {
		case match[1] == "!" || len(values) == 0:
		case match[2] == "Host":
			domains = append(domains, values...)
		default:
			prefix = values[0]
		}
	}
	return domains, prefix
}
