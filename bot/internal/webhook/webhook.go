// Package webhook receives alerts from other systems over HTTP, and tells
// those systems whether Pipe is alive.
package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/inbox"
)

const (
	maxBody   = 1 << 20
	maxAlerts = 1000
	maxTitle  = 200
	maxDetail = 500
)

// Config holds the handler's token and collaborators. All are required.
type Config struct {
	Token string
	// Raise has stored the alert when it returns.
	Raise func(ctx context.Context, alert inbox.Alert) error
	// Health returns nil while Pipe can hear and answer.
	Health  func(ctx context.Context) error
	Metrics func(ctx context.Context) []Metric
	Redact  func(text string) string
	Log     *slog.Logger
}

type handler struct{ Config }

// Handler serves /hook/SOURCE, /health, /healthz and /metrics.
func Handler(config Config) http.Handler {
	h := handler{config}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /hook/{source}", h.receive)
	mux.HandleFunc("POST /hook/{source}/{$}", h.receive)
	mux.HandleFunc("GET /health", h.health)
	mux.HandleFunc("GET /healthz", h.health)
	mux.HandleFunc("GET /metrics", h.metrics)
	return mux
}

func (h handler) receive(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, "The body is over 1 MiB. Send fewer alerts at a time.", http.StatusRequestEntityTooLarge)
		return
	}
	if !h.bearsToken(r) && !h.signed(r.Header, body) {
		unauthorised(w)
		return
	}
	source := r.PathValue("source")
	parse := parserFor(source)
	if parse == nil {
		http.Error(w, "Unknown source. Use /hook/alertmanager, grafana, uptime-kuma, github or generic.", http.StatusNotFound)
		return
	}
	var alerts []inbox.Alert
	if err == nil {
		alerts, err = parse(r.Header, payload(r.Header, body))
	}
	if len(alerts) > maxAlerts {
		err = fmt.Errorf("it holds over %d alerts", maxAlerts)
	}
	if err != nil {
		http.Error(w, fmt.Sprintf("This is not a usable %s payload: %v.", source, err), http.StatusBadRequest)
		return
	}
	// One alert that cannot be stored must not hold back the resolutions after it.
	for _, alert := range alerts {
		if failure := h.Raise(r.Context(), h.tidy(source, alert)); failure != nil {
			err = failure
		}
	}
	if err != nil {
		h.Log.Error("cannot store a webhook's alert", "source", source, "error", err)
		http.Error(w, "Pipe cannot store alerts now. Try again later.", http.StatusServiceUnavailable)
		return
	}
	w.WriteHeader(http.StatusAccepted)
	fmt.Fprintf(w, "Accepted: %d\n", len(alerts))
}

// tidy bounds a sender's text, redacting first so that no secret is cut in half.
func (h handler) tidy(source string, alert inbox.Alert) inbox.Alert {
	key := sha256.Sum256([]byte(alert.Key))
	alert.Source, alert.Kind, alert.Key, alert.Outside = source, source, hex.EncodeToString(key[:12]), true
	alert.Title = action.Shorten(strings.Join(strings.Fields(h.Redact(alert.Title)), " "), maxTitle)
	alert.Detail = action.Shorten(strings.TrimSpace(h.Redact(alert.Detail)), maxDetail)
	return alert
}

func unauthorised(w http.ResponseWriter) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	http.Error(w, "The token is missing or wrong. Send webhook.token as a bearer token or ?token=, or sign the body with it.", http.StatusUnauthorized)
}

func (h handler) bearsToken(r *http.Request) bool {
	offered := []string{r.URL.Query().Get("token")}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		offered = append(offered, strings.TrimSpace(token))
	}
	if _, password, ok := r.BasicAuth(); ok {
		offered = append(offered, password)
	}
	// Hashing first keeps even the token's length from showing in the timing.
	want := sha256.Sum256([]byte(h.Token))
	return h.Token != "" && slices.ContainsFunc(offered, func(token string) bool {
		got := sha256.Sum256([]byte(token))
		return hmac.Equal(got[:], want[:])
	})
}

// signed accepts GitHub's signature, and Grafana's without a timestamp.
func (h handler) signed(header http.Header, body []byte) bool {
	mac := hmac.New(sha256.New, []byte(h.Token))
	mac.Write(body)
	want := hex.EncodeToString(mac.Sum(nil))
	return h.Token != "" && (hmac.Equal([]byte(header.Get("X-Hub-Signature-256")), []byte("sha256="+want)) ||
		hmac.Equal([]byte(header.Get("X-Grafana-Alerting-Signature")), []byte(want)))
}

// health needs no token, so it does not say what is wrong.
func (h handler) health(w http.ResponseWriter, r *http.Request) {
	if h.Health(r.Context()) != nil {
		http.Error(w, "unhealthy: see /status or the log", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// isLocal reports whether a request comes from this machine and through no proxy.
func isLocal(r *http.Request) bool {
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	proxied := r.Header.Get("X-Forwarded-For") + r.Header.Get("Forwarded") + r.Header.Get("X-Real-Ip")
	return err == nil && peer.Addr().IsLoopback() && proxied == ""
}
