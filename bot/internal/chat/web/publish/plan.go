package publish

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate/executor"
)

// Way is how the page reaches the internet.
type Way string

// The ways.
const (
	Direct Way = "direct"
	Proxy  Way = "proxy"
	Mikrus Way = "mikrus"
	Tunnel Way = "tunnel"
)

const (
	// RegistryName is the registry whose one file says how the page is published.
	RegistryName = "web"
	fileName     = "web.toml"

	mikrusSign = "klucz_api"
	mikrusPort = "7443"
)

var errObserve = errors.New("Pipe is in observe mode, which does not put it on the internet. `pipe web` still opens the page on the server itself.")

// Plan is what an admin has approved. The zero value is off.
type Plan struct {
	Way Way `toml:"way"`
	// Host is the public name, with any port. A tunnel is given its own.
	Host string `toml:"host,omitempty"`
}

// Change returns the action that puts the plan in force.
func (plan Plan) Change() action.Action {
	return action.Action{Registry: &action.Registry{Name: RegistryName, Operation: "set", Key: string(plan.Way), Content: plan.Host}}
}

// Choose turns what follows "/web on" into a plan that could start now.
func (p *Publisher) Choose(ctx context.Context, words []string) (Plan, error) {
	if p.Observe {
		return Plan{}, errObserve
	}
	plan := Plan{Way: Tunnel}
	switch {
	case len(words) > 0 && strings.Contains(words[0], "."):
		plan.Way = Direct
	case len(words) > 0:
		plan.Way, words = Way(strings.ToLower(words[0])), words[1:]
	default:
		if _, err := os.Stat(filepath.Join(p.Host.Root, mikrusSign)); err == nil {
			plan.Way = Mikrus
		}
	}
	if plan.Way == Mikrus && len(words) == 0 {
		name, _ := os.ReadFile(filepath.Join(p.Host.Root, "etc/hostname")) // Without it, the name is refused below.
		words = []string{strings.TrimSpace(string(name)) + "-" + mikrusPort + ".mikrus.cloud"}
	}
	if len(words) > 0 {
		plan.Host = strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(strings.Join(words, " ")), "https://"), "/"), ":443")
	}
	if err := plan.check(); err != nil {
		return Plan{}, err
	}
	return plan, p.possible(ctx, plan)
}

func (plan Plan) check() error {
	switch plan.Way {
	case Tunnel:
		if plan.Host != "" {
			return errors.New("Cloudflare chooses a tunnel's address. For your own, use /web on direct DOMAIN or /web on proxy DOMAIN.")
		}
	case Direct, Proxy, Mikrus:
		if !validHost(plan.Host) {
			return fmt.Errorf("Name the domain that leads to this server, as in /web on %s pipe.example.com. The page needs HTTPS and a domain to itself.", plan.Way)
		}
	default:
		return errors.New("The ways out are /web on direct DOMAIN, /web on proxy DOMAIN, /web on mikrus and /web on tunnel.")
	}
	return nil
}

func validHost(host string) bool {
	name, port, hasPort := strings.Cut(host, ":")
	if number, err := strconv.ParseUint(port, 10, 16); hasPort && (err != nil || number == 0) {
		return false
	}
	for label := range strings.SplitSeq(name, ".") {
		if label == "" || label[0] == '-' || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
			return false
		}
	}
	return len(name) <= 253 && strings.Contains(name, ".") && net.ParseIP(name) == nil
}

// possible spares the admin a card for what cannot work.
func (p *Publisher) possible(ctx context.Context, plan Plan) error {
	current := p.State().Plan
	switch {
	case !p.started():
		return ErrNoDaemon
	case plan.Way == Tunnel:
		if err := p.Launcher.Ready(ctx); err != nil {
			return fmt.Errorf("The tunnel runs in a container, so it needs Docker: %w\nWithout Docker, use /web on direct DOMAIN or /web on proxy DOMAIN.", err)
		}
	case plan.Way != current.Way:
		listener, err := p.listen(plan.Way)
		if err != nil {
			return err
		}
		return listener.Close()
	}
	return nil
}

// Registry implements executor.Registry.
func (p *Publisher) Registry(_ context.Context, _ action.Actor, change action.Registry) (executor.Edit, error) {
	plan := Plan{Way: Way(change.Key), Host: change.Content}
	if plan == (Plan{}) {
		return executor.Edit{File: fileName, Remove: true, Summary: "web off", Minor: true}, nil
	}
	if p.Observe {
		return executor.Edit{}, errObserve
	}
	if err := plan.check(); err != nil {
		return executor.Edit{}, err
	}
	content, err := toml.Marshal(plan)
	return executor.Edit{
		File: fileName, Content: content, Summary: strings.TrimSpace(fmt.Sprintf("web on %s %s", plan.Way, plan.Host)),
		Warnings: []string{"Anyone on the internet will be able to ask for access. Only an admin can grant it.", p.caveat(plan.Way)},
	}, err
}

func (p *Publisher) caveat(way Way) string {
	switch way {
	case Direct:
		authority, _ := url.Parse(p.Settings.ACMEURL) // The config has checked it.
		return fmt.Sprintf("Pipe listens on %s and gets a certificate from %s, whose terms you accept.", p.Settings.DirectListen, authority.Host)
	case Proxy:
		return fmt.Sprintf("Pipe listens on %s without TLS, for your reverse proxy.", p.Settings.ProxyListen)
	case Mikrus:
		return "Pipe listens on IPv6 port " + mikrusPort + ". Traffic crosses the mikr.us network without TLS."
	default:
		return fmt.Sprintf("Pipe keeps a container of %s running, on the same network as Pipe itself. Cloudflare can read the chat and the devices' cookies.", p.Settings.TunnelImage)
	}
}

// IsOn reports whether the page is meant to be published, even if this process cannot do it.
func (p *Publisher) IsOn() bool {
	plan, err := p.read()
	return plan != Plan{} || err != nil
}

func (p *Publisher) read() (plan Plan, err error) {
	path := filepath.Join(p.DataDir, fileName)
	if _, err = toml.DecodeFile(path, &plan); errors.Is(err, fs.ErrNotExist) {
		return Plan{}, nil
	}
	if err != nil || plan.check() != nil {
		return Plan{}, errors.Join(fmt.Errorf("%s cannot be used, so the page is off; /web on writes it anew", path), err)
	}
	return plan, nil
}
