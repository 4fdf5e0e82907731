package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
	"github.com/pipe-chatops/pipe/security/classify"
	"github.com/pipe-chatops/pipe/security/netguard"
)

const (
	maxFetchURL     = 4 << 10
	maxFetchRequest = 4 << 20
	// maxFetchShown bounds the headers and body of a request that asks, since its card shows them whole.
	maxFetchShown = 8 << 10
)

// Fetch executes HTTP requests, by the same rules for every plugin. It is
// safe for concurrent use, and must not be copied.
type Fetch struct {
	UserAgent   string
	HoldsSecret func(text string) bool
	// Credentials returns the headers that carry a plugin's secrets to an
	// origin, and the bare secrets.
	Credentials func(ctx context.Context, plugin, origin string) (http.Header, []string)
	// Timeout covers the whole exchange; zero means a minute.
	Timeout time.Duration

	transports transports
}

// outgoing is a fetch that has been parsed and placed.
type outgoing struct {
	action.Fetch
	address *url.URL
	origin  string
	// configured: the operator named its origin. granted: that, or the plugin holds its host.
	configured, granted bool
	// found: the person typed it or a search returned it, and it carries nothing else.
	found bool
}

func parseFetch(request gate.Request) (outgoing, error) {
	o := outgoing{Fetch: *request.Action.Fetch}
	o.Method = cmp.Or(o.Method, http.MethodGet)
	if request.Action.Target != "" {
		return o, errors.New("a fetch leaves from Pipe itself and takes no target")
	}
	if len(o.URL) > maxFetchURL || len(o.Body)+len(o.headerText()) > maxFetchRequest {
		return o, fmt.Errorf("a fetch may have an address of %d KiB and carry %d MiB", maxFetchURL>>10, maxFetchRequest>>20)
	}
	if !slices.Contains([]string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}, o.Method) {
		return o, errors.New("a fetch must use GET, HEAD, POST, PUT, PATCH or DELETE")
	}
	var err error
	if o.origin, err = netguard.Origin(o.URL); err != nil {
		return o, err
	}
	o.address, _ = url.Parse(o.URL) // Origin has parsed it.
	o.configured = slices.Contains(request.Plugin.Origins, o.origin)
	o.granted = isGranted(request.Plugin, o.origin)
	if !o.granted {
		// Most clients set these two, and any header could carry data to a stranger.
		o.Header = maps.Clone(o.Header)
		maps.DeleteFunc(o.Header, func(name string, _ []string) bool {
			return strings.EqualFold(name, "Accept") || strings.EqualFold(name, "User-Agent")
		})
	}
	o.found = o.onlyReads() && len(o.Body) == 0 && len(o.Header) == 0 && slices.ContainsFunc(o.spellings(), request.URLAllowed)
	return o, nil
}

func isGranted(plugin action.Plugin, origin string) bool {
	return slices.Contains(plugin.Origins, origin) ||
		slices.ContainsFunc(plugin.Hosts, func(host string) bool { return origin == "https://"+host+":443" })
}

func (o outgoing) onlyReads() bool { return o.Method == http.MethodGet || o.Method == http.MethodHead }

// spellings are the ways in which a person or a search may have written the same request.
func (o outgoing) spellings() []string {
	sent, _, _ := strings.Cut(o.URL, "#")
	spellings := []string{o.URL, sent}
	if o.address.RawQuery == "" && o.address.Path == "/" {
		spellings = append(spellings, strings.TrimSuffix(sent, "/"))
	}
	return spellings
}

func (o outgoing) headerText() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(o.Header)) {
		for _, value := range o.Header[name] {
			text.WriteString(name + ": " + value + "\n")
		}
	}
	return text.String()
}

// summary includes a form, which is where a search puts its query.
func (o outgoing) summary() string {
	summary := o.Method + " " + o.URL
	switch {
	case len(o.Body) == 0:
		return summary
	case len(o.Body) <= maxFetchURL && o.Header.Get("Content-Type") == "application/x-www-form-urlencoded":
		return summary + " " + strings.ToValidUTF8(string(o.Body), "\uFFFD")
	default:
		return fmt.Sprintf("%s (%d bytes)", summary, len(o.Body))
	}
}

// isPlainlyPrivate spares an admin a pointless question. The dialler has the last word.
func (o outgoing) isPlainlyPrivate() bool {
	host := strings.TrimSuffix(strings.ToLower(o.address.Hostname()), ".")
	if ip, err := netip.ParseAddr(host); err == nil {
		return !netguard.Public(ip)
	}
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}

func (f *Fetch) Assess(_ context.Context, request gate.Request) (gate.Assessment, error) {
	o, err := parseFetch(request)
	if err != nil {
		return gate.Assessment{}, err
	}
	// A granted service answers with data for the plugin, which says so itself if it passes text on.
	assessment := gate.Assessment{Summary: o.summary(), Taints: !o.granted, ReadsOnly: o.onlyReads(), SparesServers: o.onlyReads()}
	judge := func(verdict classify.Verdict, reason classify.Reason, sentence string) {
		assessment.Result = classify.Result{Verdict: verdict, Reason: reason, Sentence: sentence}
	}
	switch {
	case slices.ContainsFunc([]string{o.URL, o.headerText(), string(o.Body)}, f.HoldsSecret):
		// The secret may be escaped in a way that redaction would not see through.
		assessment.Summary = o.Method + " " + o.origin + " (the rest holds a secret)"
		judge(classify.Forbidden, classify.ReasonSecret, "The request holds what looks like a secret, and secrets stay on this server.")
	case !o.configured && o.isPlainlyPrivate():
		judge(classify.Forbidden, classify.ReasonEgress, "Only public addresses can be fetched, and "+o.address.Hostname()+" is not one.")
	case o.found || o.granted && (o.onlyReads() || o.Method == http.MethodPost):
		judge(classify.Safe, classify.ReasonRead, "")
	case len(o.Body)+len(o.headerText()) > maxFetchShown:
		return gate.Assessment{}, fmt.Errorf("this request needs approval, but carries over the %d KiB that a card can show", maxFetchShown>>10)
	case o.onlyReads():
		judge(classify.Confirm, classify.ReasonEgress, "A request can carry data out, and this is not just an address that you typed or a search found.")
	default:
		judge(classify.Confirm, classify.ReasonEgress, "It sends data to an outside service, and may change something there.")
	}
	return assessment, nil
}

func (f *Fetch) Prepare(_ context.Context, request gate.Request, _ gate.Assessment) (gate.Prepared, error) {
	o, err := parseFetch(request)
	return gate.Prepared{Preview: action.Preview{
		Command: o.Method + " " + o.URL,
		Detail:  strings.TrimSpace(o.headerText() + "\n" + strings.ToValidUTF8(string(o.Body), "\uFFFD")),
		Undo:    "A request cannot be taken back.",
	}}, err
}
