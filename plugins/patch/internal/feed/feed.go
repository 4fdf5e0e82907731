// Package feed asks OSV which packages are vulnerable, and CISA's KEV
// catalogue which vulnerabilities are being exploited. Only ecosystems, names
// and versions are sent.
package feed

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/pipe-chatops/pipe/sdk"
)

// The public services.
const (
	OSVHost = "api.osv.dev"
	KEVHost = "www.cisa.gov"
	OSVURL  = "https://" + OSVHost
	KEVURL  = "https://" + KEVHost + "/sites/default/files/feeds/known_exploited_vulnerabilities.json"
)

// errRejected says that a request was at fault, not the service.
var errRejected = errors.New("the request was rejected")

// Get fetches JSON through the core, with a POST if there is a body. A service
// that is busy gets one more try.
func Get[Answer any](ctx context.Context, call *sdk.Call, url string, body []byte) (Answer, error) {
	var answer Answer
	fetch := &sdk.Fetch{URL: url}
	if body != nil {
		fetch.Method, fetch.Body, fetch.Header = http.MethodPost, body, http.Header{"Content-Type": {"application/json"}}
	}
	for tries := 1; ; tries++ {
		outcome := call.Do(ctx, sdk.Plan{Steps: []sdk.Action{{Fetch: fetch}}, ReadOnly: true, Quiet: true})
		response := outcome.Last().Response
		switch {
		case outcome.Status != sdk.Done || response == nil:
			return answer, errors.New(outcome.Message)
		case response.Status == http.StatusOK:
			if json.NewDecoder(bytes.NewReader(response.Body)).Decode(&answer) != nil {
				return answer, errors.New("its answer is not the JSON that was expected")
			}
			return answer, nil
		case response.Status == http.StatusBadRequest:
			return answer, errRejected
		case tries > 1 || response.Status != http.StatusTooManyRequests && response.Status != http.StatusServiceUnavailable:
			return answer, fmt.Errorf("it answered with HTTP %d", response.Status)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

// Catalogue is the KEV catalogue.
type Catalogue struct {
	FetchedAt time.Time `json:"fetched_at"`
	// Ransomware has a key for each exploited CVE, and tells whether ransomware uses it.
	Ransomware map[string]bool `json:"ransomware"`
}

// Refresh fetches the catalogue if it is some hours old. On an error it stays as it was.
func (c *Catalogue) Refresh(ctx context.Context, call *sdk.Call, url string, now time.Time) error {
	if now.Sub(c.FetchedAt) < 5*time.Hour {
		return nil
	}
	answer, err := Get[struct {
		Vulnerabilities []struct{ CveID, KnownRansomwareCampaignUse string }
	}](ctx, call, url, nil)
	if err != nil {
		return err
	}
	if len(answer.Vulnerabilities) == 0 {
		return errors.New("its answer lists nothing")
	}
	*c = Catalogue{FetchedAt: now, Ransomware: map[string]bool{}}
	for _, v := range answer.Vulnerabilities {
		c.Ransomware[v.CveID] = v.KnownRansomwareCampaignUse == "Known"
	}
	return nil
}
