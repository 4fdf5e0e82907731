package ssh

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/kevinburke/ssh_config"
)

const (
	systemConfig = "/etc/ssh/ssh_config"
	// configFresh is how long the config files are not read again.
	configFresh = 2 * time.Second
	maxHops     = 8
)

// Destination is a host as one would name it to ssh. What it leaves out comes from the ssh config.
type Destination struct {
	Host, User   string
	Port         int
	IdentityFile string
}

// hop is one SSH server on the way, with every setting resolved.
type hop struct {
	address, user string
	// keyName is the server's name in known_hosts.
	keyName string
	// operatorFiles are the operator's own known_hosts files.
	operatorFiles []string
	strict        bool

	identities, certificates []string
	identitiesOnly           bool
	agent                    string
}

func (h hop) String() string { return h.user + "@" + h.address }

// route lists the jump hosts, and then the destination.
type route []hop

func (r route) String() string {
	text := r[len(r)-1].String()
	if len(r) > 1 {
		text += " through " + r[:len(r)-1].String()
	}
	return text
}

// key is equal for routes that can share a connection.
func (r route) key() string { return fmt.Sprintf("%#v", r) }

// configs reads the operator's ssh config files.
type configs struct {
	home, file string

	mu     sync.Mutex
	parsed settings
	read   time.Time
}

type settings []*ssh_config.Config

func (c *configs) load() (settings, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.read) < configFresh {
		return c.parsed, nil
	}
	var parsed settings
	file := cmp.Or(c.file, filepath.Join(c.home, ".ssh", "config"))
	if own, err := parseConfig(file); err == nil {
		parsed = append(parsed, own)
	} else if c.file != "" || !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the ssh config %s cannot be used: %w. Mend it, or name another file in targets.ssh_config", file, err)
	}
	// As with ssh -F, a named file stands alone. Distributions put Match
	// criteria that the parser lacks into the system's, around cipher lists.
	if c.file == "" {
		if system, err := parseConfig(systemConfig); err == nil {
			parsed = append(parsed, system)
		}
	}
	c.parsed, c.read = parsed, time.Now()
	return parsed, nil
}

func parseConfig(file string) (*ssh_config.Config, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return ssh_config.DecodeBytes(text)
}

func (s settings) all(host, key string) []string {
	var values []string
	for _, config := range s {
		found, _ := config.GetAll(host, key) // It fails only on nodes that the parser does not make.
		values = append(values, found...)
	}
	return values
}

// get returns the first value, which is the one that counts.
func (s settings) get(host, key string) string { return append(s.all(host, key), "")[0] }

func (c *configs) route(to Destination) (route, error) {
	s, err := c.load()
	if err != nil {
		return nil, err
	}
	return c.routeTo(s, to, s.get(to.Host, "ProxyJump"), 0)
}

// routeTo follows a ProxyJump list. As in ssh, only its first host may have jumps of its own.
func (c *configs) routeTo(s settings, to Destination, jumps string, depth int) (route, error) {
	last, err := c.hop(s, to)
	switch command := s.get(to.Host, "ProxyCommand"); {
	case err != nil:
		return nil, err
	case depth >= maxHops:
		return nil, fmt.Errorf("the ProxyJump settings for %s go round in a circle; exempt the jump host with ProxyJump none", to.Host)
	case jumps != "" && !strings.EqualFold(jumps, "none"):
	case command != "" && !strings.EqualFold(command, "none"):
		return nil, fmt.Errorf("the ssh config reaches %s by a ProxyCommand, which Pipe does not run; use ProxyJump", to.Host)
	default:
		return route{last}, nil
	}
	comma := strings.LastIndexByte(jumps, ',')
	jump, err := ParseDestination(strings.TrimSpace(jumps[comma+1:]))
	if err != nil {
		return nil, fmt.Errorf("the ProxyJump for %s: %w", to.Host, err)
	}
	earlier := s.get(jump.Host, "ProxyJump")
	if comma >= 0 {
		earlier = jumps[:comma]
	}
	way, err := c.routeTo(s, jump, earlier, depth+1)
	return append(way, last), err
}

// ParseDestination reads [user@]host[:port].
func ParseDestination(text string) (Destination, error) {
	address, err := url.Parse("ssh://" + strings.TrimPrefix(text, "ssh://"))
	if err == nil && address.Hostname() != "" && address.Path+address.RawQuery+address.Fragment == "" {
		if _, password := address.User.Password(); password {
			return Destination{}, errors.New("Pipe logs in with keys only; leave the password out")
		}
		if port, err := strconv.Atoi(cmp.Or(address.Port(), "0")); err == nil {
			return Destination{Host: address.Hostname(), User: address.User.Username(), Port: port}, nil
		}
	}
	return Destination{}, fmt.Errorf("%q is not of the form user@host:port", text)
}

func (c *configs) hop(s settings, to Destination) (hop, error) {
	get := func(key string) string { return s.get(to.Host, key) }
	localUser := os.Getenv("USER")
	if current, err := user.Current(); err == nil {
		localUser = current.Username
	}
	host := strings.NewReplacer("%h", to.Host, "%%", "%").Replace(cmp.Or(get("HostName"), to.Host))
	port := strconv.Itoa(to.Port)
	if to.Port == 0 {
		port = cmp.Or(get("Port"), "22")
	}
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return hop{}, fmt.Errorf("%q is no port for %s; mend the ssh config", port, to.Host)
	}
	h := hop{
		address: net.JoinHostPort(strings.ToLower(host), port), user: cmp.Or(to.User, get("User"), localUser),
		strict: strings.EqualFold(get("StrictHostKeyChecking"), "yes"), identitiesOnly: strings.EqualFold(get("IdentitiesOnly"), "yes"),
	}
	h.keyName = h.address
	if alias := get("HostKeyAlias"); alias != "" {
		h.keyName = net.JoinHostPort(alias, "22")
	}
	tokens := strings.NewReplacer("%%", "%", "%d", c.home, "%h", host, "%n", to.Host, "%p", port, "%r", h.user, "%u", localUser)
	expand := func(files ...string) (paths []string) {
		for _, file := range files {
			if rest, ok := strings.CutPrefix(file, "~/"); ok {
				file = "%d/" + rest
			}
			if file != "" && !strings.EqualFold(file, "none") {
				paths = append(paths, tokens.Replace(file))
			}
		}
		return paths
	}
	if h.identities = expand(append([]string{to.IdentityFile}, s.all(to.Host, "IdentityFile")...)...); h.identities == nil {
		h.identities = expand("~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa")
	}
	h.certificates = expand(s.all(to.Host, "CertificateFile")...)
	h.operatorFiles = expand(strings.Fields(cmp.Or(get("UserKnownHostsFile"), "~/.ssh/known_hosts") + " " + cmp.Or(get("GlobalKnownHostsFile"), "/etc/ssh/ssh_known_hosts"))...)
	socket := cmp.Or(get("IdentityAgent"), "SSH_AUTH_SOCK")
	if socket == "SSH_AUTH_SOCK" {
		socket = "$" + socket
	}
	h.agent = strings.Join(expand(os.ExpandEnv(socket)), "")
	return h, nil
}
