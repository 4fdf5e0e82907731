package compose

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Review is what a person should know before a file is run.
type Review struct {
	// Dangers are sentences of plain text.
	Dangers []string
	// Paths are those within the project that the file hands to Docker. They
	// are harmless unless a symbolic link is on the way.
	Paths []string

	mounts []mount
}

// mount is a path within the project that a service mounts.
type mount struct {
	who, path string
	writable  bool
}

// Review looks through the file.
func (f File) Review() Review {
	var r Review
	if f.hidden {
		r.add("Part of the Compose file looks like a private key, and was not checked.")
	}
	if f.top.set("include") {
		r.add("The Compose file includes other files, which were not checked.")
	}
	for _, name := range f.Services() {
		who, service := fmt.Sprintf("Service %.60q", name), f.services[name]
		r.privileges(who, service)
		r.files(who, service)
		r.ports(who, service, f.ownNetworks())
	}
	r.nestedMounts()
	for _, section := range []string{"volumes", "networks", "secrets", "configs"} {
		entries := f.top.inner(section)
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			r.resource(fmt.Sprintf("The %s %.60q", strings.TrimSuffix(section, "s"), name), entries.inner(name))
		}
	}
	return r
}

func (r *Review) add(format string, args ...any) {
	if danger := fmt.Sprintf(format, args...); !slices.Contains(r.Dangers, danger) {
		r.Dangers = append(r.Dangers, danger)
	}
}

func (r *Review) privileges(who string, service mapping) {
	for _, setting := range []struct{ key, meaning string }{
		{"privileged", "is privileged: it is root on the server"},
		{"use_api_socket", "gets the Docker socket: it is root on the server"},
		{"devices", "gets devices of the server's"},
		{"device_cgroup_rules", "may open devices of the server's"},
		{"runtime", "chooses its own container runtime"},
		{"volumes_from", "takes over another container's mounts"},
		{"provider", "runs a program on the server itself"},
		{"extends", "extends another service, whose settings may not have been checked"},
		{"post_start", "runs hooks, which may be privileged"},
		{"pre_stop", "runs hooks, which may be privileged"},
	} {
		if service.set(setting.key) {
			r.add("%s %s.", who, setting.meaning)
		}
	}
	if added := service.words("cap_add"); len(added) > 0 {
		r.add("%s gains the capabilities %.200s.", who, strings.Join(added, ", "))
	}
	for _, option := range service.words("security_opt") {
		if !strings.HasPrefix(option, "no-new-privileges") {
			r.add("%s changes its confinement (%.100s).", who, option)
		}
	}
	for _, namespace := range []struct{ key, meaning string }{
		{"network_mode", "network, so its ports are not held to 127.0.0.1"},
		{"pid", "processes"}, {"ipc", "shared memory"}, {"uts", "host name"}, {"userns_mode", "users"}, {"cgroup", "control groups"},
	} {
		switch mode := service.text(namespace.key); {
		case mode == "host":
			r.add("%s shares the server's %s.", who, namespace.meaning)
		case strings.HasPrefix(mode, "container:") || strings.Contains(mode, "$"):
			r.add("%s sets %s to %.100s, which may be the server's or another container's.", who, namespace.key, mode)
		}
	}
}

func (r *Review) files(who string, service mapping) {
	for _, volume := range service.list("volumes") {
		if long := asMapping(volume); long != nil {
			if source := long.text("source"); long.text("type") != "volume" && source != "" || isPath(source) {
				r.mount(who, source, long.text("read_only") != "true")
			}
		} else if fields := split(volume.Value); len(fields) > 1 && isPath(fields[0]) || strings.Contains(fields[0], "$") {
			r.mount(who, fields[0], len(fields) != 3 || !slices.Contains(strings.Split(fields[2], ","), "ro"))
		}
	}
	for _, key := range []string{"env_file", "label_file"} {
		for _, file := range service.list(key) {
			r.path(who+" reads", cmp.Or(file.Value, asMapping(file).text("path")))
		}
	}
	if !service.has("build") {
		return
	}
	build := service.inner("build")
	context := cmp.Or(service.text("build"), build.text("context"), ".")
	r.path(who+" is built from", context)
	if file := build.text("dockerfile"); path.IsAbs(file) {
		r.path(who+" is built from", file)
	} else if file != "" {
		r.path(who+" is built from", context+"/"+file)
	}
	for _, image := range append(service.words("image"), build.words("tags")...) {
		r.add("%s is built as %.100s, which replaces any image of that name on the server.", who, image)
	}
	if slices.ContainsFunc([]string{"privileged", "entitlements", "ssh", "additional_contexts", "cache_to"}, build.set) || build.text("network") == "host" {
		r.add("%s is built with extra access to the server.", who)
	}
}

func (r *Review) mount(who, source string, writable bool) {
	r.path(who+" mounts", source)
	if clean := path.Clean(source); clean == "." || slices.Contains(r.Paths, clean) {
		r.mounts = append(r.mounts, mount{who, clean, writable})
	}
}

// nestedMounts finds the mounts that a running service could replace with a
// link, which Docker follows on the server at the next start.
func (r *Review) nestedMounts() {
	for _, inner := range r.mounts {
		if slices.ContainsFunc(r.mounts, func(outer mount) bool {
			return outer.writable && inner.path != outer.path && (outer.path == "." || strings.HasPrefix(inner.path, outer.path+"/"))
		}) {
			r.add("%s mounts %.200s from inside a writable mount, so the project's code could turn it into a link to anywhere on the server.", inner.who, inner.path)
		}
	}
}

// isPath tells a bind mount's source from a volume's name.
func isPath(source string) bool {
	return strings.ContainsAny(source, "/$") || strings.HasPrefix(source, ".") || strings.HasPrefix(source, "~")
}

func (r *Review) path(use, source string) {
	switch clean := path.Clean(source); {
	case strings.HasSuffix(clean, "docker.sock") || clean == "/run" || clean == "/var/run":
		r.add("%s the Docker socket (%.200s): it is root on the server.", use, source)
	case strings.Contains(source, "$"):
		r.add("%s %.200s, which a variable could point anywhere on the server.", use, source)
	case clean == "/":
		r.add("%s the server's whole file system.", use)
	case path.IsAbs(clean) || strings.HasPrefix(clean, "~") || strings.Contains(clean, ":") || slices.Contains(strings.Split(source, "/"), ".."):
		r.add("%s %.200s, which is outside the project.", use, source)
	case clean != "." && !slices.Contains(r.Paths, clean):
		r.Paths = append(r.Paths, clean)
	}
}

func (r *Review) ports(who string, service mapping, own []string) {
	networks := service.words("networks")
	if len(networks) == 0 {
		networks = []string{"default"}
	}
	bound := !service.set("network_mode") && !slices.ContainsFunc(networks, func(name string) bool { return !slices.Contains(own, name) })
	for _, port := range service.list("ports") {
		shown, address := published(port)
		parsed, err := netip.ParseAddr(strings.Trim(address, "[]"))
		switch {
		case err == nil && parsed.IsLoopback(), address == "" && bound:
		case strings.Contains(address, "$"):
			r.add("%s publishes %.100s, which a variable could open to the world.", who, shown)
		default:
			r.add("%s opens the port %.100s to the world; Docker goes round the firewall.", who, shown)
		}
	}
}

// published returns a port as it is written, and whatever may be its address.
func published(port yaml.Node) (shown, address string) {
	if long := asMapping(port); long != nil {
		return strings.TrimLeft(long.text("host_ip")+":"+long.text("published")+":"+long.text("target"), ":"), long.text("host_ip")
	}
	fields := split(port.Value)
	if len(fields) > 2 {
		return port.Value, strings.Join(fields[:len(fields)-2], ":")
	}
	if strings.Contains(fields[0], "$") {
		return port.Value, fields[0]
	}
	return port.Value, ""
}

// split cuts at the colons outside ${...}.
func split(text string) (fields []string) {
	depth, start := 0, 0
	for i, c := range text {
		switch {
		case c == '{':
			depth++
		case c == '}':
			depth--
		case c == ':' && depth <= 0:
			fields, start = append(fields, text[start:i]), i+1
		}
	}
	return append(fields, text[start:])
}

// resource looks at a volume, network, secret or config.
func (r *Review) resource(who string, resource mapping) {
	if resource.set("external") || resource.set("name") {
		r.add("%s is not the project's own: something else on the server may use it.", who)
	}
	if device := resource.inner("driver_opts").text("device"); device != "" {
		r.add("%s is really %.200s on the server.", who, device)
	}
	if driver := resource.text("driver"); driver != "" && driver != "local" && driver != "bridge" {
		r.add("%s uses the driver %.60s.", who, driver)
	}
	if resource.set("file") {
		r.path(who+" is read from", resource.text("file"))
	}
}
