package classify

import (
	"net"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/security/paths"
)

// contact judges a connection to a host: only this server and its private
// network may be reached unasked.
func (j *judge) contact(host string) {
	host = strings.ToLower(strings.TrimSuffix(strings.Trim(host, "[]"), "."))
	if host != "" && !strings.Contains(host, unknown) {
		j.effects().Hosts = appendNew(j.effects().Hosts, host)
	}
	if !isNearby(host) && !j.serves(host) {
		j.askWhy(ReasonEgress, "It contacts "+shown(host)+", which is neither this server nor its private network.")
	}
}

func (j *judge) checkHosts(hosts []string) {
	for _, host := range hosts {
		j.contact(host)
	}
}

// contactAddress judges HOST or HOST:PORT.
func (j *judge) contactAddress(address string) {
	if host, _, err := net.SplitHostPort(address); err == nil {
		address = host
	}
	j.contact(address)
}

// isNearby accepts only the plain spellings of addresses: resolvers read
// 0x7f.1 and 2130706433 in ways of their own.
func isNearby(host string) bool {
	if host == "localhost" {
		return true
	}
	address, err := netip.ParseAddr(host)
	if err != nil || address.Zone() != "" {
		return false
	}
	// These two private ranges hold cloud metadata services.
	if text := address.String(); strings.HasPrefix(text, "fd00:ec2:") || strings.HasPrefix(text, "fd20:ce:") {
		return false
	}
	address = address.Unmap()
	return address.IsLoopback() || address.IsPrivate() || address.IsUnspecified()
}

func (j *judge) serves(host string) bool {
	if !strings.Contains(host, ".") || !isName(host) || !isLetter(host[len(host)-1]) {
		return false
	}
	if list := j.facts.ServedDomains; list != nil {
		j.facts.Domains, j.facts.ServedDomains = slices.Concat(j.facts.Domains, list()), nil
	}
	return slices.ContainsFunc(j.facts.Domains, func(domain string) bool { return strings.EqualFold(domain, host) })
}

// fetch judges a GET of an address as curl and wget accept it.
func (j *judge) fetch(address string) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	// A stray % in the path is the server's concern.
	u, err := url.Parse(strings.ReplaceAll(address, "%", "%25"))
	switch {
	case err == nil && u.Scheme == "file":
		j.read("/", u.Path)
		j.askWhy(ReasonSecret, "It reads a file through an address.")
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || strings.Contains(address, `\`):
		j.askWhy(ReasonEgress, "Pipe cannot tell that "+shown(address)+" is a plain web address on this server.")
	default:
		j.contact(u.Hostname())
		j.checkEndpoint(u)
	}
}

const credentialEndpoints = "/actuator/env/ /actuator/heapdump/ /actuator/configprops/ /v1/kv/ /v1/acl/ /v1/snapshot/ /.git/config/"

// overridesMethod recognises a header or query by which frameworks turn a GET into another request.
func overridesMethod(text string) bool {
	text = strings.ToLower(text)
	return mentions(text, "method-override x-http-method") || strings.Contains("&"+text, "&_method=")
}

// checkEndpoint asks about local addresses that hand out credentials, or act on a GET.
func (j *judge) checkEndpoint(u *url.URL) {
	file, err := url.PathUnescape(u.Path)
	if err != nil {
		file = u.Path
	}
	file = path.Clean("/" + file)
	probe := mentions(file, "health ping version metrics ready live")
	if paths.Of("/site"+file).Has(paths.Secret) || mentions(file+"/", credentialEndpoints) ||
		listed("2375 2376 2379 8200 10250 10255", u.Port()) && !probe {
		j.askWhy(ReasonSecret, "That address can hand out credentials.")
	}
	if listed("shutdown quit quitquitquit restart reboot reset delete flush purge", path.Base(file)) || overridesMethod(u.RawQuery) {
		j.askWhy(ReasonUnknown, "That address looks as if fetching it changes something.")
	}
	if listed("25 587 6379 11211 26379", u.Port()) {
		j.askWhy(ReasonUnknown, "The mail server or cache on that port could take the lines of a request for commands.")
	}
}
