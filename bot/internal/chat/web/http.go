package web

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/chat/web/access"
	"github.com/pipe-chatops/pipe/bot/internal/chat/web/publish"
	"github.com/pipe-chatops/pipe/security/policy"
)

// page holds open/, which anyone may fetch, and private/, which takes a device.
//
//go:embed page
var page embed.FS

// contentPolicy also has the browser refuse any string that a script tries to use as markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

const (
	smallBody = 64 << 10
	// largeBody fits the largest message's files in base64.
	largeBody   = 32 << 20
	writeWithin = 5 * time.Minute
)

// visit is one request. Its device is set behind the sign-in.
type visit struct {
	*Site
	door   publish.Door
	w      http.ResponseWriter
	r      *http.Request
	device access.Device
}

// refusal is an error whose sentence is for the visitor.
type refusal struct {
	status   int
	sentence string
}

func (r refusal) Error() string { return r.sentence }

func refuse(status int, sentence string) error { return refusal{status, sentence} }

func (s *Site) handler(door publish.Door) http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, steps ...func(*visit) error) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			v := &visit{Site: s, door: door, w: w, r: r}
			for _, step := range append([]func(*visit) error{(*visit).guard}, steps...) {
				if err := step(v); err != nil {
					v.fail(err)
					return
				}
			}
		})
	}
	signedIn, admin := (*visit).signIn, (*visit).requireAdmin
	route("GET /{$}", (*visit).front)
	route("GET /open/{name}", (*visit).asset)
	route("POST /api/pair", (*visit).askToPair)
	route("POST /api/collect", (*visit).collect)

	route("GET /private/{name}", signedIn, (*visit).asset)
	route("GET /files/{id}/{n}", signedIn, (*visit).file)
	route("POST /api/session", signedIn, (*visit).session)
	route("POST /api/events", signedIn, (*visit).events)
	route("POST /api/send", signedIn, (*visit).send)
	route("POST /api/press", signedIn, (*visit).press)
	route("POST /api/view", signedIn, (*visit).view)
	route("POST /api/journal", signedIn, (*visit).journal)
	route("POST /api/signout", signedIn, (*visit).signOut)
	route("POST /api/settings", signedIn, admin, (*visit).settings)
	route("POST /api/key", signedIn, admin, (*visit).saveKey, (*visit).settings)
	route("POST /api/secret", signedIn, admin, (*visit).saveSecret, (*visit).settings)
	route("/", signedIn, func(*visit) error { return errNoPage })
	return mux
}

var errNoPage = refusal{http.StatusNotFound, "There is no such page."}

// guard keeps out other sites, whether they borrow the visitor's browser or this server's address.
func (v *visit) guard() error {
	header := v.w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	header.Set("X-Robots-Tag", "noindex")
	_ = http.NewResponseController(v.w).SetWriteDeadline(time.Now().Add(writeWithin)) // Only a test's recorder has none.

	host := strings.ToLower(v.r.Host)
	origin := "https://" + v.door.Host
	switch {
	case v.door.Host == "" && !isLoopback(host):
		return refuse(http.StatusMisdirectedRequest, "This listener answers only as localhost. To serve the page under a domain, use /web on.")
	case v.door.Host == "":
		origin = "http://" + host
	case strings.TrimSuffix(host, ":443") != v.door.Host:
		return refuse(http.StatusMisdirectedRequest, "This is not the page's address. A reverse proxy must pass the Host header on unchanged.")
	}
	if v.r.Method != http.MethodGet && v.r.Method != http.MethodHead && v.r.Header.Get("Origin") != origin {
		if err := v.signIn(); err != nil && v.r.Header.Get("Origin") == "" {
			return err
		}
		return refuse(http.StatusForbidden, "That request did not come from Pipe's own page.")
	}
	return nil
}

// isLoopback admits any port, since an SSH tunnel may change it.
func isLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	address, err := netip.ParseAddr(name)
	return name == "localhost" || err == nil && address.IsLoopback()
}

func (v *visit) requireAdmin() error {
	if v.device.Role != policy.Admin {
		return refuse(http.StatusForbidden, "That is for admins, and this device is a viewer.")
	}
	return nil
}

func (v *visit) front() error {
	switch err := v.signIn(); {
	case err == nil:
		return v.serveFile("page/private/app.html")
	case errors.Is(err, errSignIn):
		return v.serveFile("page/open/access.html")
	default:
		return err
	}
}

func (v *visit) asset() error {
	if strings.Contains(v.r.PathValue("name"), "/") {
		return errSignIn
	}
	return v.serveFile("page" + v.r.URL.Path)
}

func (v *visit) serveFile(name string) error {
	content, err := fs.ReadFile(page, name)
	if err != nil && v.device.ID == "" {
		return errSignIn
	} else if err != nil {
		return errNoPage
	}
	// The mime package would read the system's tables and keep them.
	v.w.Header().Set("Content-Type", map[string]string{
		".html": "text/html; charset=utf-8", ".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml",
	}[path.Ext(name)])
	_, _ = v.w.Write(content) // The visitor has left.
	return nil
}

// read never quotes the body, which may hold a key.
func read[T any](v *visit, limit int64) (body T, err error) {
	err = json.NewDecoder(http.MaxBytesReader(v.w, v.r.Body, limit)).Decode(&body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return body, refuse(http.StatusRequestEntityTooLarge, fmt.Sprintf("That is over %d KiB, the most that Pipe takes here.", limit>>10))
	} else if err != nil {
		return body, refuse(http.StatusBadRequest, "Pipe could not read that request. Reload the page and try again.")
	}
	return body, nil
}

func answer[T any](v *visit, body T) error {
	v.w.Header().Set("Content-Type", "application/json")
	_, _ = v.w.Write(encode(body)) // The visitor has left.
	return nil
}

func (v *visit) fail(err error) {
	refused, ok := errors.AsType[refusal](err)
	if !ok {
		refused = refusal{http.StatusServiceUnavailable, "Pipe could not do that just now; its log has the cause."}
		if v.r.Context().Err() == nil {
			v.config.Log.Error("a web request failed", "route", v.r.Pattern, "error", err)
		}
	}
	http.Error(v.w, refused.sentence, refused.status)
}

// refuseWith shows an error that was written for a person.
func (v *visit) refuseWith(err error) error {
	if err == nil {
		return nil
	}
	return refuse(http.StatusUnprocessableEntity, v.config.Redact(err.Error()))
}
