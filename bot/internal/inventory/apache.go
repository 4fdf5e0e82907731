package inventory

import (
	"cmp"
	"path"
	"strings"

	"github.com/pipe-chatops/pipe/sdk/server"
)

func (s *siteFinder) apache() {
	for _, main := range s.files.glob("/etc/apache2/apache2.conf", "/etc/apache2/httpd.conf", "/etc/httpd/conf/httpd.conf") {
		reader := apacheReader{finder: s, root: strings.TrimSuffix(path.Dir(main), "/conf")}
		reader.read(main, 0)
	}
}

// apacheReader follows Apache's settings line by line, through includes.
type apacheReader struct {
	finder *siteFinder
	root   string
	// The virtual host and the location that are open.
	site     server.Site
	names    []string
	location string
}

func (r *apacheReader) read(file string, depth int) {
	text := strings.NewReplacer("\\\r\n", " ", "\\\n", " ", `"`, "", ">", " ").Replace(r.finder.load(file))
	for fields := range records(text) {
		name, args := strings.ToLower(fields[0]), fields[1:]
		switch {
		case name == "</virtualhost":
			r.finder.add(r.site, r.names...)
		case name == "</location":
			r.location = ""
		case len(args) == 0:
		case name == "serverroot":
			r.root = args[0]
		case (name == "include" || name == "includeoptional") && depth < maxNesting:
			pattern := from(r.root, args[0])
			if info, err := r.finder.files.stat(pattern); err == nil && info.IsDir() {
				pattern = path.Join(pattern, "*")
			}
			for _, included := range r.finder.files.glob(pattern) {
				r.read(included, depth+1)
			}
		case name == "<virtualhost":
			r.site, r.names = server.Site{Proxy: "apache", Source: file}, nil
			r.site.Address, r.site.Port = listenOn(args[0], 80)
			r.site.TLS = r.site.Port == 443
		default:
			r.siteSetting(name, args)
		}
	}
}

func (r *apacheReader) siteSetting(name string, args []string) {
	switch name {
	case "<location":
		r.location = args[0]
	case "servername":
		domain, _, _ := strings.Cut(upstreamOf(args[0]), ":")
		r.names = append(r.names, domain)
	case "serveralias":
		r.names = append(r.names, args...)
	case "sslengine":
		r.site.TLS = strings.EqualFold(args[0], "on")
	case "documentroot":
		r.site.Routes = append(r.site.Routes, server.Route{Path: "/", Directory: args[0]})
	case "proxypass", "proxypassmatch":
		at, target := r.location, args[0]
		if at == "" && len(args) > 1 {
			at, target = args[0], args[1]
		}
		if target != "!" {
			r.site.Routes = append(r.site.Routes, server.Route{Path: cmp.Or(at, "/"), Upstream: upstreamOf(target)})
		}
	}
}
