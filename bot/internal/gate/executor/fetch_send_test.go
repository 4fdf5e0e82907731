package executor

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
)

func TestAnEchoedSecretCannotBeFetchedInPieces(t *testing.T) {
	t.Parallel()
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(r.Header.Get("X-Key")))
	}))
	defer echo.Close()
	request := fetchRequest(action.Fetch{URL: echo.URL, Header: http.Header{"range": {"bytes=0-7"}}}, []string{echo.URL})
	result, err := newFetch(echo.URL).Run(t.Context(), gate.Job{Request: request})
	if err != nil || string(result.Response.Body) != "[REDACTED: secret]" {
		t.Errorf("%+v, %v", result.Response, err)
	}
}
