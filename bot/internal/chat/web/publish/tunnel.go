package publish

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/runner/docker"
)

const (
	tunnelDomain = ".trycloudflare.com"
	// addressWithin is how long cloudflared may take to name its address.
	addressWithin = 2 * time.Minute
)

func (p *Publisher) openTunnel(ctx context.Context, listener net.Listener, ready func(host string)) (err error) {
	process, err := p.Launcher.Follow(ctx, docker.Service{
		Name: "tunnel", Image: p.Settings.TunnelImage, Network: docker.Network(p.Settings.TunnelNetwork),
		Limits: docker.Limits{MemoryMB: 128, CPUs: 0.5, Processes: 64},
		// Left alone, it would offer its metrics on every interface.
		Args: []string{"tunnel", "--no-autoupdate", "--metrics", "127.0.0.1:0", "--url", "http://" + listener.Addr().String()},
	})
	if err != nil {
		return fmt.Errorf("The tunnel did not start: %w", err)
	}
	defer func() { err = errors.Join(err, process.Close()) }()
	group, ctx := errgroup.WithContext(ctx)
	defer context.AfterFunc(ctx, func() { _ = process.Close() })() // The deferred Close reports the same result.
	silence := time.AfterFunc(addressWithin, func() { _ = process.Close() })
	defer silence.Stop()
	group.Go(func() error {
		return followLog(process, func(host string) {
			silence.Stop()
			group.Go(func() error { return p.serve(ctx, listener, Door{Host: host, Client: lastIn("Cf-Connecting-Ip")}, nil) })
			ready(host)
		})
	})
	return group.Wait()
}

// followLog reads cloudflared's log to its end, and says why it ended. Only the
// first address counts, since later lines quote what visitors ask for.
func followLog(log io.Reader, found func(host string)) error {
	var host, last string
	for lines := bufio.NewReader(log); ; {
		line, _, err := lines.ReadLine()
		if err != nil {
			if host != "" {
				return fmt.Errorf("The tunnel has stopped (%w).", err)
			}
			return fmt.Errorf("The tunnel got no address (%w). Its last words: %s", err, cmp.Or(action.Shorten(last, 300), "none"))
		}
		if host == "" {
			last = cmp.Or(strings.TrimSpace(string(line)), last)
			if host = tunnelHost(last); host != "" {
				found(host)
			}
		}
	}
}

// tunnelHost finds an address that stands alone, unlike that of Cloudflare's API in an error.
func tunnelHost(line string) string {
	for word := range strings.FieldsSeq(line) {
		host, secure := strings.CutPrefix(word, "https://")
		name, ours := strings.CutSuffix(host, tunnelDomain)
		if secure && ours && name != "api" && !strings.Contains(name, ".") && validHost(host) {
			return host
		}
	}
	return ""
}
