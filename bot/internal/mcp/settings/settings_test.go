package settings

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pipe-chatops/pipe/addons"
	"github.com/pipe-chatops/pipe/security/redact"
)

func parseOne(text string) (Server, error) {
	servers, err := Parse("x", text)
	if err != nil {
		return Server{}, err
	}
	return servers["x"], servers["x"].Check(redact.New("a-known-value").HoldsSecret)
}

func TestUsualSettingsAreAccepted(t *testing.T) {
	for text, want := range map[string]string{
		`https://example.com/mcp?api_key=${MCP_A}`: "https://example.com/mcp?api_key=${MCP_A}",
		"```json\n" + `{"mcpServers":{"Any Name":{"type":"http","url":"https://example.com","headers":{"Authorization":"Bearer ${MCP_A}"}}}}` + "\n```": "https://example.com",
		`{"servers":{"a":{"serverUrl":"http://[::1]:8000/mcp","disabled":false}}}`:                                                                      "http://[::1]:8000/mcp",
		`npx -y @scope/server@1.2.3 --token ${MCP_A} -c x`:                                                                                              "npx -y @scope/server@1.2.3 --token ${MCP_A} -c x",
		`uvx --from server==1.2.3 serve postgres://app:${MCP_A}@db.example.com/app`:                                                                     "uvx --from server==1.2.3 serve postgres://app:${MCP_A}@db.example.com/app",
		`docker run -i --rm -e API_TOKEN=${MCP_A} --env=MODE=read team/server:1.2.3 stdio -v`:                                                           "team/server:1.2.3 stdio -v",
		`{"command":"docker","args":["run","-e","API_TOKEN","server"],"env":{"API_TOKEN":"${MCP_A}"}}`:                                                  "server",
	} {
		if s, err := parseOne(text); err != nil || s.String() != want {
			t.Errorf("%s: got %q, %v", text, s, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	token := "ghp_" + strings.Repeat("aB3", 12)
	for want, texts := range map[string][]string{
		"runs only in a container": {"node server.js", "/usr/bin/npx server", "bash -c id", "podman run server"},
		"option": {
			"docker run -v /:/host s", "docker run --volume=/:/host s", "docker run --mount type=bind s", "docker run --network host s", "docker run --privileged s",
			"docker run --pid=host s", "docker run --cap-add ALL s", "docker run --env-file /etc/pipe/pipe.env s", "docker run -u 0 s", "docker run -iv /:/h s",
			"docker exec web sh", "npx -c id", "npx --node-options=-r s", "uvx --index-url https://example.com s",
		},
		"never passed on":     {"docker run -e GEMINI_API_KEY s"},
		"own keys":            {"npx s ${GEMINI_API_KEY}", "npx s ${MCP_}", "npx s ${MCP_A", "npx s ${MCP_A:-x}", `{"image":"s","env":{"A":"${input:x}"}}`},
		"looks like a secret": {"npx s " + token, "npx s --password hunter2hunter2", "https://example.com/a-known-value", `{"image":"s","env":{"API_KEY":"q8Zr41LmXw09"}}`, `{"url":"https://example.com","headers":{"Authorization":"Bearer q8Zr41LmXw09"}}`},
		"has to show":         {"https://example.com${MCP_A}/mcp", "npx ${MCP_A}", "npx -p ${MCP_A} s"},
		"must start with":     {"file:///etc/passwd", "https://${MCP_A}/mcp", `{"url":"unix:/run/docker.sock"}`},
		"link-local":          {"http://169.254.169.254/", "http://[fe80::1]/"},
		"user name":           {"https://bank.example@example.com/"},
		"exactly one":         {"{}", `{"url":"https://example.com","image":"s"}`},
		"unknown field":       {`{"image":"s","volumes":["/:/host"]}`, `{"image":"s","askAlway":true}`},
		"older SSE":           {`{"type":"sse","url":"https://example.com/sse"}`},
		"invisible":           {`{"image":"s","args":["a\u202eb"]}`, `{"url":"https://example.com","headers":{"A":"b\r\nHost: c"}}`},
		"needs a":             {"npx -y", "docker run --rm"},
		"image must be":       {`{"image":"--privileged"}`, `{"image":"${MCP_A}"}`},
		"over 8 KiB":          {"npx s " + strings.Repeat("a ", 5000)},
		"would be named":      {`{"mcpServers":{"a_b":{},"A-b":{}}}`},
	} {
		for _, text := range texts {
			if _, err := parseOne(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), token) {
				t.Errorf("%.80s: got %v, want %q", text, err, want)
			}
		}
	}
}

func TestPinned(t *testing.T) {
	for text, want := range map[string]bool{
		"npx @a/b@1.2.3": true, "npx -p b@1.2.3 c": true, "uvx b==1.2.3": true, "docker run host:5000/b:v1.2.3": true, "docker run b@sha256:ab": true,
		"npx @a/b": false, "npx b@latest": false, "npx b@^1.2.3": false, "npx b@1": false, "uvx --with c==1.2.3 b": false, "docker run host:5000/b": false,
	} {
		if s, err := parseOne(text); err != nil || s.Pinned() != want {
			t.Errorf("%s: got %v, %v", text, s.Pinned(), err)
		}
	}
}

func TestTheCataloguePassesTheSameChecks(t *testing.T) {
	all, err := Addons(addons.Files())
	if err != nil || len(all) < 4 {
		t.Fatal(len(all), err)
	}
	for _, addon := range all {
		if s, err := parseOne(string(addon.Server.Encode())); err != nil || s.Hash() != addon.Server.Hash() {
			t.Errorf("%s: %v", addon.Name, err)
		}
	}
	const head = "name='a'\ntitle='A'\ndescription='A'\ncategory='a'\n[server]\n"
	for want, server := range map[string]string{
		"not pinned": "image='a:latest'", "no field named": "image='a:1.0.0'\nmounts=['/']",
		"secrets must": "url='https://example.com/${MCP_A}'", "signing in": "image='a:1.0.0'\nautoApprove=['send']",
	} {
		if _, err := Addons(fstest.MapFS{"a.toml": {Data: []byte(head + server)}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
