package gateway

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pipe-chatops/pipe/bot/internal/tokens"
)

type agentKey struct{}

// Handler serves MCP at /mcp, without sessions, to bearers of a token.
func (g *Gateway) Handler() http.Handler {
	protocol := mcp.NewStreamableHTTPHandler(func(r *http.Request) *mcp.Server {
		id, _ := r.Context().Value(agentKey{}).(string)
		return g.server(id)
	}, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, PropagateRequestCancellation: true})

	mux := http.NewServeMux()
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if origin := r.Header.Get("Origin"); origin != "" && !isLocalOrigin(origin) {
			http.Error(w, "Pages from other sites may not use this gateway.", http.StatusForbidden)
			return
		}
		scheme, value, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		token, err := g.Tokens.Check(r.Context(), strings.TrimSpace(value))
		switch {
		case errors.Is(err, tokens.ErrUnknown) || !strings.EqualFold(scheme, "Bearer"):
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "Send a bearer token from `pipe token add NAME`.", http.StatusUnauthorized)
		case err != nil:
			g.Log.Error("cannot check a token", "error", err)
			http.Error(w, "Pipe cannot check tokens now; its log says why.", http.StatusServiceUnavailable)
		default:
			protocol.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), agentKey{}, token.ID)))
		}
	})
	return mux
}

func isLocalOrigin(origin string) bool {
	parsed, err := url.Parse(origin)
	if err != nil {
		return false
	}
	address, _ := netip.ParseAddr(parsed.Hostname())
	return parsed.Hostname() == "localhost" || address.IsLoopback()
}
