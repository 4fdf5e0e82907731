package llmtest

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// Each case spoils a request that is accepted, to show that the fake is strict.
func TestRejections(t *testing.T) {
	const (
		response = `{"functionResponse":{"id":"a","name":"f","response":{"output":"x"}}}`
		result   = `,{"role":"tool","tool_call_id":"call_1","content":"x"}`
	)
	for _, protocol := range []struct {
		wire       wire
		path, good string
		spoil      [][2]string
	}{
		{geminiWire{}, "/v1beta/models/m:streamGenerateContent", `{"store":false,"contents":[{"role":"user","parts":[{"text":"hi"}]},` +
			`{"role":"model","parts":[{"functionCall":{"id":"a","name":"f"},"thoughtSignature":"` + signature("a") + `"}]},{"role":"user","parts":[` + response + `]}]}`,
			[][2]string{
				{`"store":false,`, ``}, {`"store"`, `"generationConfig":{"candidateCount":1},"store"`}, {signature("a"), ``}, {`"hi"`, `""`},
				{response, response + "," + response}, {response, `{"text":"next"}`}, {response, ``}, {`"id":"a","name":"f","response"`, `"name":"f","response"`},
				{`{"role":"user","parts":[{"text":"hi"}]},`, ``}, {`,{"role":"user","parts":[` + response + `]}`, ``},
			}},
		{openaiWire{}, "/v1/chat/completions", `{"model":"m","messages":[{"role":"user","content":"hi"},{"role":"assistant","reasoning_content":"r","tool_calls":[` +
			`{"id":"call_1","type":"function","function":{"name":"f","arguments":"{}"},"extra_content":{"signature":"` + signature("call_1") + `"}}]}` + result + `]}`,
			[][2]string{
				{result, ``}, {result, result + result}, {result, result + `,{"role":"user","content":"next"}`}, {`"reasoning_content":"r",`, ``},
				{signature("call_1"), ``}, {`"{}"`, `"{"`}, {`"model"`, `"tools":[],"model"`}, {`call_1`, `other`},
			}},
	} {
		read := func(body string) error {
			r := httptest.NewRequest(http.MethodPost, protocol.path, nil)
			r.Header.Set("Content-Type", "application/json")
			_, err := protocol.wire.read(r, []byte(body))
			return err
		}
		if err := read(protocol.good); err != nil {
			t.Fatal(err)
		}
		for _, change := range protocol.spoil {
			if read(strings.ReplaceAll(protocol.good, change[0], change[1])) == nil {
				t.Errorf("%T accepts %q in place of %q", protocol.wire, change[1], change[0])
			}
		}
	}
}
