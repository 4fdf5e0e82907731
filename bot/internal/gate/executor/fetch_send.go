package executor

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
	"github.com/pipe-chatops/pipe/security/classify"
	"github.com/pipe-chatops/pipe/security/netguard"
)

// maxFetchResponse counts bytes after decompression.
const maxFetchResponse = 16 << 20

func (f *Fetch) Run(ctx context.Context, job gate.Job) (action.Result, error) {
	o, err := parseFetch(job.Request)
	if err != nil {
		return action.Result{}, err
	}
	client, err := f.client(job, o)
	if err != nil {
		return action.Result{}, err
	}
	timeout := cmp.Or(f.Timeout, time.Minute)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no complete answer within %s", timeout))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, o.Method, o.URL, bytes.NewReader(o.Body))
	if err != nil {
		return action.Result{}, err
	}
	secrets := f.setHeaders(request, o, job.Plugin.Name)
	response, err := exchange(client, request)
	if err != nil {
		return action.Result{}, fmt.Errorf("cannot fetch from %s: %s", o.address.Host, withhold(err.Error(), secrets))
	}
	if len(secrets) > 0 {
		response.URL, response.Body = withhold(response.URL, secrets), []byte(withhold(string(response.Body), secrets))
		for _, values := range response.Header {
			for i := range values {
				values[i] = withhold(values[i], secrets)
			}
		}
	}
	return action.Result{Output: fmt.Sprintf("HTTP %d, %d bytes", response.Status, len(response.Body)), Response: response}, nil
}

// setHeaders returns the secrets that it has attached.
func (f *Fetch) setHeaders(request *http.Request, o outgoing, plugin string) []string {
	for name, values := range o.Header {
		for _, value := range values {
			request.Header.Add(name, value)
		}
	}
	request.Header.Set("User-Agent", cmp.Or(request.Header.Get("User-Agent"), f.UserAgent))
	// Left to the transport, so that the size limit and withhold see plain bytes.
	request.Header.Del("Accept-Encoding")
	credentials, secrets := f.Credentials(request.Context(), plugin, o.origin)
	maps.Copy(request.Header, credentials)
	if len(secrets) > 0 {
		// Fetched in pieces, an echoed secret would get past withhold.
		request.Header.Del("Range")
	}
	return secrets
}

func (f *Fetch) client(job gate.Job, o outgoing) (*http.Client, error) {
	transport, err := f.transports.exempting(job.Plugin.Origins)
	if err != nil {
		return nil, err
	}
	client := transport.Client()
	if o.found || job.Assessment.Verdict != classify.Safe {
		return client, nil
	}
	// Nobody has seen this address, so a granted host's open redirect must not lead it elsewhere.
	guard := client.CheckRedirect
	client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if origin, _ := netguard.Origin(next.URL.String()); !isGranted(job.Plugin, origin) {
			return fmt.Errorf("it redirects to %s, which the plugin was not granted", next.URL.Host)
		}
		return guard(next, via)
	}
	return client, nil
}

func exchange(client *http.Client, request *http.Request) (*action.Response, error) {
	response, err := client.Do(request)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxFetchResponse+1))
	if err != nil {
		return nil, err
	}
	if len(body) > maxFetchResponse {
		return nil, fmt.Errorf("the answer is over %d MiB", maxFetchResponse>>20)
	}
	return &action.Response{URL: response.Request.URL.String(), Status: response.StatusCode, Header: response.Header, Body: body}, nil
}

// withhold keeps a service that echoes a secret from handing it to the plugin.
func withhold(text string, secrets []string) string {
	for _, secret := range secrets {
		text = strings.ReplaceAll(text, secret, "[REDACTED: secret]")
	}
	return text
}

// transports keeps a connection pool for each set of configured origins, of
// which there is at most one for each plugin.
type transports struct {
	mu    sync.Mutex
	pools map[string]*netguard.Transport
}

func (t *transports) exempting(origins []string) (*netguard.Transport, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	key := strings.Join(origins, " ")
	if t.pools[key] == nil {
		pool, err := netguard.NewTransport(origins...)
		if err != nil {
			return nil, err
		}
		if t.pools == nil {
			t.pools = map[string]*netguard.Transport{}
		}
		t.pools[key] = pool
	}
	return t.pools[key], nil
}
