package inventory

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/sdk/server"
)

func (s *siteFinder) caddy() {
	for _, main := range s.files.glob("/etc/caddy/Caddyfile") {
		settings := s.caddyImports(parseDirectives(s.load(main), main, '\n'), map[string][]directive{}, 0)
		settings = slices.DeleteFunc(settings, func(d directive) bool { return len(d.words) == 0 }) // global options
		// A file with a single site may leave out its braces.
		if len(settings) > 0 && len(settings[0].block) == 0 {
			settings[0].block, settings = settings[1:], settings[:1]
		}
		for _, block := range settings {
			routes := caddyRoutes(block.block, "/")
			for _, address := range strings.FieldsFunc(strings.Join(block.words, ","), func(r rune) bool { return r == ',' }) {
				s.caddySite(address, server.Site{Proxy: "caddy", Source: block.file, Routes: routes})
			}
		}
	}
}

// caddyImports replaces each import with the snippet or the files that it names.
func (s *siteFinder) caddyImports(block []directive, snippets map[string][]directive, depth int) []directive {
	var expanded []directive
	for _, d := range block {
		switch snippet, isSnippet := snippets["("+d.word(1)+")"]; {
		case strings.HasPrefix(d.name(), "("):
			snippets[d.name()] = s.caddyImports(d.block, snippets, depth)
		case d.name() != "import":
			d.block = s.caddyImports(d.block, snippets, depth)
			expanded = append(expanded, d)
		case isSnippet:
			expanded = append(expanded, snippet...)
		case depth < maxNesting:
			for _, name := range s.files.glob(from(path.Dir(d.file), d.word(1))) {
				expanded = append(expanded, s.caddyImports(parseDirectives(s.load(name), name, '\n'), snippets, depth+1)...)
			}
		}
	}
	return expanded
}

func (s *siteFinder) caddySite(address string, site server.Site) {
	address, plain := strings.CutPrefix(strings.TrimPrefix(address, "https://"), "http://")
	address, _, _ = strings.Cut(address, "/")
	domain, port, _ := strings.Cut(address, ":")
	site.TLS = !plain && port != "80"
	site.Port = cmp.Or(int(number(port)), standardPort(site.TLS))
	s.add(site, domain)
}

func standardPort(secure bool) int {
	if secure {
		return 443
	}
	return 80
}

func caddyRoutes(block []directive, location string) []server.Route {
	var routes []server.Route
	for _, d := range block {
		at, args := location, d.words[min(1, len(d.words)):]
		if len(args) > 0 && strings.IndexAny(args[0], "/*@") == 0 && (d.name() != "root" || len(args) > 1) {
			if args[0][0] == '/' {
				at = args[0]
			}
			args = args[1:]
		}
		switch d.name() {
		case "handle", "handle_path", "route":
			routes = append(routes, caddyRoutes(d.block, at)...)
		case "root":
			routes = append(routes, server.Route{Path: at, Directory: strings.Join(args, " ")})
		case "reverse_proxy", "php_fastcgi":
			for to := range named(d.block, "to") {
				args = slices.Concat(args, to.words[1:])
			}
			for _, target := range args {
				routes = append(routes, server.Route{Path: at, Upstream: upstreamOf(target)})
			}
		}
	}
	return routes
}
