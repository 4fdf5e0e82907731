package inventory

import (
	"path"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/sdk/server"
)

func (s *siteFinder) nginx() {
	for _, main := range s.files.glob("/etc/nginx/nginx.conf", "/usr/local/nginx/conf/nginx.conf", "/usr/local/openresty/nginx/conf/nginx.conf") {
		settings := s.nginxIncludes(parseDirectives(s.load(main), main, ';'), path.Dir(main), 0)
		for http := range named(settings, "http") {
			upstreams := map[string][]string{}
			for group := range named(http.block, "upstream") {
				for member := range named(group.block, "server") {
					upstreams[group.word(1)+":80"] = append(upstreams[group.word(1)+":80"], upstreamOf(member.word(1)))
				}
				upstreams[group.word(1)+":443"] = upstreams[group.word(1)+":80"]
			}
			for host := range named(http.block, "server") {
				s.nginxServer(host, upstreams)
			}
		}
	}
}

// nginxIncludes replaces each include with the directives that it names.
func (s *siteFinder) nginxIncludes(block []directive, dir string, depth int) []directive {
	var expanded []directive
	for _, d := range block {
		if d.name() != "include" {
			d.block = s.nginxIncludes(d.block, dir, depth)
			expanded = append(expanded, d)
		} else if depth < maxNesting {
			for _, name := range s.files.glob(from(dir, d.word(1))) {
				expanded = append(expanded, s.nginxIncludes(parseDirectives(s.load(name), name, ';'), dir, depth+1)...)
			}
		}
	}
	return expanded
}

func (s *siteFinder) nginxServer(host directive, upstreams map[string][]string) {
	site := server.Site{Proxy: "nginx", Source: host.file, Routes: nginxRoutes(host.block, "/", upstreams)}
	for listen := range named(host.block, "listen") {
		secure := slices.Contains(listen.words, "ssl")
		unprobeable := strings.HasPrefix(listen.word(1), "unix:") || slices.Contains(listen.words, "quic")
		if !unprobeable && (site.Port == 0 || secure && !site.TLS) {
			site.Address, site.Port = listenOn(listen.word(1), 80)
			site.TLS = secure
		}
	}
	if site.Port == 0 {
		site.Port = 80
	}
	for names := range named(host.block, "server_name") {
		s.add(site, names.words[1:]...)
	}
}

func nginxRoutes(block []directive, location string, upstreams map[string][]string) []server.Route {
	var routes []server.Route
	for _, d := range block {
		switch d.name() {
		case "location":
			routes = append(routes, nginxRoutes(d.block, d.words[len(d.words)-1], upstreams)...)
		case "root", "alias":
			if !strings.Contains(location, ".well-known") && !strings.HasSuffix(location, ".html") {
				routes = append(routes, server.Route{Path: location, Directory: d.word(1)})
			}
		case "proxy_pass", "fastcgi_pass", "uwsgi_pass", "scgi_pass", "grpc_pass":
			target := upstreamOf(d.word(1))
			members, isGroup := upstreams[target]
			if !isGroup {
				members = []string{target}
			}
			for _, member := range members {
				routes = append(routes, server.Route{Path: location, Upstream: member})
			}
		}
	}
	return routes
}
