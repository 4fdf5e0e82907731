package server

import "time"

// Port is a listening port, however many addresses it is bound to.
type Port struct {
	// Protocol is "tcp" or "udp".
	Protocol  string   `json:"protocol"`
	Number    int      `json:"number"`
	Addresses []string `json:"addresses"`
	// Public is set if it is bound to every address or to a public one. A
	// firewall may still keep others out.
	Public bool `json:"public,omitempty"`
	// Process, Unit and Container name the owner, as far as Pipe may see it.
	Process   string `json:"process,omitempty"`
	Unit      string `json:"unit,omitempty"`
	Container string `json:"container,omitempty"`
}

// Owner returns the most telling name of what listens.
func (p Port) Owner() string {
	switch {
	case p.Container != "":
		return "container " + p.Container
	case p.Process != "":
		return p.Process
	default:
		return "an unknown process"
	}
}

// Network is how the machine is connected.
type Network struct {
	Interfaces []Interface `json:"interfaces"`
	Gateway    string      `json:"gateway,omitempty"`
	Resolvers  []string    `json:"resolvers,omitempty"`
	// Connections counts established TCP connections.
	Connections int `json:"connections"`
}

// Interface is a network interface, with the bytes it has carried since boot.
type Interface struct {
	Name      string   `json:"name"`
	Addresses []string `json:"addresses,omitempty"`
	Received  uint64   `json:"received"`
	Sent      uint64   `json:"sent"`
}

// Sites is what the machine's web servers and proxies serve.
type Sites struct {
	Sites []Site `json:"sites"`
	// Problems says, a sentence each, which settings could not be read.
	Problems []string `json:"problems,omitempty"`
}

// Site is one domain. If it is served both with TLS and without, it is
// described as served with TLS.
type Site struct {
	Domain string `json:"domain"`
	// Proxy is "nginx", "caddy", "apache", "traefik" or "nginx-proxy", and
	// Source the file or container that defines the site.
	Proxy  string `json:"proxy"`
	Source string `json:"source"`
	// Address is empty unless the site is bound to a single one.
	Address string  `json:"address,omitempty"`
	Port    int     `json:"port"`
	TLS     bool    `json:"tls,omitempty"`
	Routes  []Route `json:"routes,omitempty"`
}

// Route sends a path to an upstream, a container or a directory.
type Route struct {
	Path string `json:"path,omitempty"`
	// Upstream reads "host:port" or "unix:/path".
	Upstream  string `json:"upstream,omitempty"`
	Container string `json:"container,omitempty"`
	Directory string `json:"directory,omitempty"`
}

// Domains selects served domains. None means all.
type Domains struct {
	Domains []string `json:"domains,omitempty"`
}

// Probe is how a site answers on this machine's own listener.
type Probe struct {
	Domain string `json:"domain"`
	// Status answers "GET /". If it is 0, Silent says why there was none.
	Status int           `json:"status,omitempty"`
	Silent string        `json:"silent,omitempty"`
	Took   time.Duration `json:"took,omitempty"`
	// Certificate is nil unless the site presented one.
	Certificate *Certificate `json:"certificate,omitempty"`
	// Addresses is what DNS answers, or Unresolved why it does not. Both are
	// empty for names that public DNS never holds, such as "shop.internal".
	Addresses  []string `json:"addresses,omitempty"`
	Unresolved string   `json:"unresolved,omitempty"`
}

// Up reports whether the site answered with anything but a server error.
func (p Probe) Up() bool { return p.Status > 0 && p.Status < 500 }

// Certificate is the certificate that a site presents.
type Certificate struct {
	Issuer  string    `json:"issuer"`
	Expires time.Time `json:"expires"`
	// Invalid says why a browser would refuse it, if one would.
	Invalid string `json:"invalid,omitempty"`
}
