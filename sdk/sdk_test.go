package sdk_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/sdktest"
	"github.com/pipe-chatops/pipe/sdk/wire"
)

func hostFor(t *testing.T, grants sdk.Grants, run sdk.Handler) *sdktest.Host {
	return sdktest.New(t, sdk.Plugin{Name: "test", Grants: grants, Commands: []sdk.Command{{Name: "go", Hidden: true, Run: run}}})
}

func may(kinds ...sdk.Kind) sdk.Grants { return sdk.Grants{Actions: kinds} }

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

func TestArgumentsAreChecked(t *testing.T) {
	type args struct {
		Unit  string `json:"unit" jsonschema:"the unit"`
		Lines int    `json:"lines,omitempty"`
	}
	plugin := sdk.Plugin{Name: "test", Tools: []sdk.Tool{sdk.NewTool("logs", "Logs.", func(_ context.Context, _ *sdk.Call, a args) (sdk.Reply, error) {
		return sdk.Reply{Text: fmt.Sprint(a)}, nil
	})}}
	host := sdktest.New(t, plugin)
	if run := host.Tool("logs", `{"unit": "ssh"}`); run.Text != "{ssh 0}" {
		t.Errorf("%+v", run)
	}
	for args, want := range map[string]string{
		``: `"unit" is required`, `{"unit": null}`: `"unit" is required`, `[]`: "not a JSON object",
		`{"unit": "ssh", "host": "db"}`: `unknown field "host"`, `{"unit": 1}`: "of type string",
	} {
		wantError(t, host.Tool("logs", args).Err, want)
	}
	wantError(t, host.Tool("other", "").Err, `nothing named "other"`)
	manifest, _ := plugin.Server().Describe(t.Context(), nil)
	if schema := manifest.GetTools()[0].GetSchema(); !strings.Contains(schema, `"description":"the unit"`) || !strings.Contains(schema, `"required":["unit"]`) {
		t.Error(schema)
	}
}

func TestAFaultyManifestListsEveryFault(t *testing.T) {
	text := sdk.NewTool("text", "", func(context.Context, *sdk.Call, string) (sdk.Reply, error) { return sdk.Reply{}, nil })
	_, err := sdk.Plugin{
		Name: "../up", Tools: []sdk.Tool{text, text}, Commands: []sdk.Command{{Name: "Go"}},
		Jobs: []sdk.Job{{Name: "fast", Every: time.Millisecond}}, Sections: []sdk.Section{{Page: "help"}},
		Grants: sdk.Grants{
			Actions: []sdk.Kind{"undo"}, Hosts: []string{"*.example.com"}, Lists: []sdk.List{"tokens"},
			Secrets: []sdk.Secret{{Name: "key", Origin: "http://example.com"}},
		},
	}.Server().Describe(t.Context(), &wire.DescribeRequest{})
	for _, want := range []string{
		`plugin name "../up"`, "declared twice", "needs a description", "must be a struct", `command name "Go"`, "line of help",
		"not a schedule", `no page "help"`, `"undo" is not a kind`, "is not a host", `no list "tokens"`, "needs an origin", "needs a header",
	} {
		wantError(t, err, want)
	}
}

func TestSettings(t *testing.T) {
	type settings struct {
		Limit int          `json:"limit"`
		Age   sdk.Duration `json:"age"`
	}
	host := hostFor(t, may(), func(_ context.Context, call *sdk.Call) (sdk.Reply, error) {
		s, err := sdk.Settings(call, settings{Limit: 90})
		return sdk.Reply{Text: fmt.Sprint(s.Limit, time.Duration(s.Age))}, err
	})
	for table, want := range map[string]string{``: "90 0s", `{"age": "2h"}`: "90 2h0m0s", `{"limit": 5, "age": 30}`: "5 30s"} {
		host.Settings = table
		if run := host.Command("go", ""); run.Text != want {
			t.Errorf("%s: %q, %v", table, run.Text, run.Err)
		}
	}
	for table, want := range map[string]string{`{"limit": "high"}`: "plugins.test.limit", `{"age": "old"}`: "not a duration"} {
		host.Settings = table
		wantError(t, host.Command("go", "").Err, want)
	}
}

func TestParallelRequestsGetTheirOwnAnswers(t *testing.T) {
	host := hostFor(t, may(sdk.KindFetch), func(_ context.Context, call *sdk.Call) (sdk.Reply, error) {
		var requests sync.WaitGroup
		for i := range 50 {
			requests.Go(func() {
				response, err := call.HTTPClient().Post("https://example.com/", "text/plain", strings.NewReader(fmt.Sprint(i)))
				if err != nil {
					t.Error(err)
					return
				}
				defer response.Body.Close()
				if body, _ := io.ReadAll(response.Body); string(body) != fmt.Sprint("POST text/plain ", i) || response.StatusCode != http.StatusCreated {
					t.Errorf("request %d got %s %q", i, response.Status, body)
				}
			})
		}
		requests.Wait()
		return sdk.Reply{Verbatim: "stray \xff byte"}, nil
	})
	host.HTTP = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.WriteHeader(http.StatusCreated)
		fmt.Fprintf(w, "%s %s %s", r.Method, r.Header.Get("Content-Type"), body)
	})
	if run := host.Command("go", ""); len(run.Plans) != 50 || run.Verbatim != "stray \uFFFD byte" {
		t.Errorf("%d plans, %q", len(run.Plans), run.Verbatim)
	}
}

func TestTheTestKitEnforcesGrants(t *testing.T) {
	for want, ask := range map[string]func(context.Context, *sdk.Call) error{
		"write_file": func(ctx context.Context, call *sdk.Call) error { return call.WriteFile(ctx, "/a", "") },
		"notify":     func(ctx context.Context, call *sdk.Call) error { return call.Report(ctx, sdk.Report{}) },
		"journal": func(ctx context.Context, call *sdk.Call) error {
			_, err := sdk.Query[[]string](ctx, call, "journal")
			return err
		},
	} {
		host := hostFor(t, may(sdk.KindInspect), func(ctx context.Context, call *sdk.Call) (sdk.Reply, error) { return sdk.Reply{}, ask(ctx, call) })
		wantError(t, host.Command("go", "").Err, want)
	}
}

func TestAContinuation(t *testing.T) {
	host := hostFor(t, may(sdk.KindWriteFile), func(ctx context.Context, call *sdk.Call) (sdk.Reply, error) {
		if call.Resume != nil {
			return sdk.Reply{Text: fmt.Sprintf("%s %s %s", call.Text, call.Resume.State, call.Resume.Outcome.Status)}, nil
		}
		return sdk.Reply{State: []byte("state")}, call.WriteFile(ctx, "/a", "new")
	})
	host.NeedsApproval = func(sdk.Plan) bool { return true }
	if run := host.Command("go", "text").Deny(); run.Text != "text state denied" || len(host.Files) > 0 {
		t.Errorf("%+v", run)
	}
	if run := host.Command("go", "text").Approve(); run.Text != "text state done" || host.Files["/a"] != "new" {
		t.Errorf("%+v", run)
	}
}

func TestQuoteAgreesWithBash(t *testing.T) {
	words := []string{"", "plain", "two words", "it's", "$HOME", "`echo x`", "a;echo b", "*", "~", "a=b", "{a,b}", "line\nbreak", `\`, "#"}
	script := `printf '%s\0'`
	for _, word := range words {
		script += " " + sdk.Quote(word)
	}
	output, err := exec.Command("bash", "-c", script).Output()
	if want := strings.Join(words, "\x00") + "\x00"; err != nil || string(output) != want {
		t.Errorf("bash saw %q, %v", output, err)
	}
}
