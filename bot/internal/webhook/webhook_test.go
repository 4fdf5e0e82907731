package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/internal/inbox"
)

const token = "a-token-for-the-test"

type rig struct {
	alerts  []inbox.Alert
	trouble error
}

func (r *rig) send(method, target, body string, header ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, target, strings.NewReader(body))
	request.RemoteAddr = "127.0.0.1:5000"
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response := httptest.NewRecorder()
	Handler(Config{
		Token: token, Log: slog.New(slog.DiscardHandler), Redact: func(text string) string { return text },
		Health: func(context.Context) error { return r.trouble },
		Metrics: func(context.Context) []Metric {
			return []Metric{{Name: "pipe_x_total", Help: "X.", Label: "kind", Values: map[string]float64{"b": 2, "a": 1}}}
		},
		Raise: func(_ context.Context, alert inbox.Alert) error {
			r.alerts = append(r.alerts, alert)
			return r.trouble
		},
	}).ServeHTTP(response, request)
	return response
}

func (r *rig) post(source, body string, header ...string) *httptest.ResponseRecorder {
	return r.send("POST", "/hook/"+source, body, append(header, "Authorization", "Bearer "+token)...)
}

func TestEachSourceFiresAndResolvesOneProblem(t *testing.T) {
	const prometheus = `{"alerts":[{"status":"%s","labels":{"alertname":"HighLoad","instance":"web:9100","severity":"Page"},"annotations":{"summary":"Load is 9"}}]}`
	for _, test := range []struct {
		source, body, bad, good, title string
		level                          inbox.Level
	}{
		{"alertmanager", prometheus, "firing", "resolved", "HighLoad on web:9100: Load is 9", inbox.Critical},
		{"grafana", prometheus, "firing", "resolved", "HighLoad on web:9100: Load is 9", inbox.Critical},
		{"grafana", `{"ruleName":"CPU","title":"[%[1]s] CPU","state":"%[1]s"}`, "alerting", "ok", "CPU", inbox.Warning},
		{"uptime-kuma", `{"heartbeat":{"status":%s},"monitor":{"id":7,"name":"Shop","url":null},"msg":"x"}`, "0", "1", "Shop is down", inbox.Critical},
		{"github", `{"action":"completed","repository":{"full_name":"o/r"},"workflow_run":{"name":"CI","head_branch":"main","conclusion":"%s"}}`,
			"failure", "success", "Workflow CI of o/r on main: failure", inbox.Warning},
		{"github", `{"repository":{"full_name":"o/r"},"workflow_run":{},"deployment_status":{"environment":"prod","state":"%s"}}`,
			"error", "success", "Deployment of o/r to prod: error", inbox.Critical},
		{"generic", "\uFEFF" + `{"name":404,"title":"Backup\nfailed","severity":"fatal","status":"%s"}`, "", "OK", "Backup failed", inbox.Critical},
	} {
		r := &rig{}
		for _, state := range []string{test.bad, test.good} {
			if got := r.post(test.source, fmt.Sprintf(test.body, state)); got.Code != 202 {
				t.Fatalf("%s: %d %s", test.source, got.Code, got.Body)
			}
		}
		if len(r.alerts) != 2 {
			t.Fatalf("%s: %+v", test.source, r.alerts)
		}
		fired, ended := r.alerts[0], r.alerts[1]
		if fired.Title != test.title || fired.Level != test.level || fired.Resolved || !fired.Outside || !ended.Resolved || ended.Key != fired.Key {
			t.Errorf("%s: %+v", test.source, r.alerts)
		}
	}
}

func TestABareResolutionLeavesTheTitleToTheInbox(t *testing.T) {
	r := &rig{}
	if r.post("generic", `{"name":"db","status":"resolved"}`); len(r.alerts) != 1 || !r.alerts[0].Resolved || r.alerts[0].Title != "" {
		t.Errorf("%+v", r.alerts)
	}
}

func TestWrappedAndIdlePayloads(t *testing.T) {
	r := &rig{}
	r.post("uptime-kuma", "--b\r\nContent-Disposition: form-data; name=\"data\"\r\n\r\n"+`{"heartbeat":null,"monitor":null,"msg":"Testing"}`+"\r\n--b--\r\n",
		"Content-Type", "multipart/form-data; boundary=b")
	r.post("generic", `{"title":"`+strings.Repeat("ż", 300)+`","message":"`+strings.Repeat("m", 900)+`"}`)
	if ping := r.post("github", `payload=%7B%22zen%22%3A%22x%22%7D`); ping.Code != 202 {
		t.Errorf("a ping got %d %s", ping.Code, ping.Body)
	}
	if len(r.alerts) != 2 || !r.alerts[0].OneShot || len([]rune(r.alerts[1].Title)) != maxTitle || len([]rune(r.alerts[1].Detail)) != maxDetail {
		t.Errorf("%+v", r.alerts)
	}
}

func TestAuthentication(t *testing.T) {
	const body = `{"title":"x"}`
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte(body))
	signature := fmt.Sprintf("sha256=%x", mac.Sum(nil))
	for _, test := range []struct {
		query, body string
		header      []string
		want        int
	}{
		{"?token=" + token, body, nil, 202},
		{"", body, []string{"X-Hub-Signature-256", signature}, 202},
		{"", body + " ", []string{"X-Hub-Signature-256", signature}, 401},
		{"", body, nil, 401},
		{"?token=", body, []string{"Authorization", "Bearer "}, 401},
		{"", body, []string{"Authorization", "Bearer " + token + "x"}, 401},
	} {
		r := &rig{}
		if got := r.send("POST", "/hook/generic"+test.query, test.body, test.header...); got.Code != test.want || (len(r.alerts) == 1) != (test.want == 202) {
			t.Errorf("%+v: %d, %d alerts", test, got.Code, len(r.alerts))
		}
	}
}

func TestBadInputGetsAClearAnswer(t *testing.T) {
	for _, test := range []struct {
		source, body string
		code         int
		says         string
	}{
		{"generic", `[]`, 400, "JSON object"},
		{"generic", `{"title":`, 400, "end of JSON"},
		{"generic", `{}`, 400, `"title"`},
		{"alertmanager", `{"alerts":"x"}`, 400, "cannot be a JSON string"},
		{"alertmanager", `{"title":"x"}`, 400, `"alerts"`},
		{"uptime-kuma", `{"heartbeat":{}}`, 400, "heartbeat.status"},
		{"nagios", `{}`, 404, "Unknown source"},
		{"generic", strings.Repeat(" ", maxBody+1), 413, "1 MiB"},
	} {
		if got := (&rig{}).post(test.source, test.body); got.Code != test.code || !strings.Contains(got.Body.String(), test.says) {
			t.Errorf("%s %.20q: %d %s", test.source, test.body, got.Code, got.Body)
		}
	}
}

func TestTroubleIsNeverAcknowledged(t *testing.T) {
	r := &rig{trouble: errors.New("disk full")}
	if hook, health := r.post("generic", `{"title":"x"}`), r.send("GET", "/healthz", ""); hook.Code != 503 || health.Code != 503 {
		t.Errorf("the hook answered %d and /healthz %d", hook.Code, health.Code)
	}
}

func TestMetricsNeedATokenThroughAProxy(t *testing.T) {
	r := &rig{}
	const want = "# HELP pipe_x_total X.\n# TYPE pipe_x_total counter\npipe_x_total{kind=\"a\"} 1\npipe_x_total{kind=\"b\"} 2\n"
	if got := r.send("GET", "/metrics", "").Body.String(); got != want {
		t.Errorf("got %q", got)
	}
	if got := r.send("GET", "/metrics", "", "X-Forwarded-For", "203.0.113.9"); got.Code != 401 {
		t.Errorf("through a proxy: %d", got.Code)
	}
}
