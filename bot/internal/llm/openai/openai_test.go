package openai

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/internal/llm"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
)

func TestSloppyCallsAreMendedForReplay(t *testing.T) {
	response, err := decode(llm.Endpoint{}, []byte(`{"error":null,"choices":[{"message":{
		"content":[{"type":"thinking","thinking":[]},{"type":"text","text":"Looking."}],"reasoning_details":[1],
		"tool_calls":[{"function":{"name":"a","arguments":{"n":1}}},{"id":"x","function":{"name":"b","arguments":""}},{"id":"x","function":{"name":"c","arguments":"{\"n"}}]}}]}`))
	if err != nil {
		t.Fatal(err)
	}
	calls := response.Message.Calls
	if response.Message.Text != "Looking." || calls[0].ID == "" || calls[1].ID == calls[2].ID || calls[0].Args != `{"n":1}` || calls[2].Args != `{"n` {
		t.Errorf("message = %+v", response.Message)
	}
	var replay wireMessage
	if err := json.Unmarshal(response.Message.Raw, &replay); err != nil || !strings.Contains(string(response.Message.Raw), `"reasoning_details":[1]`) {
		t.Fatalf("raw = %s, %v", response.Message.Raw, err)
	}
	for i, call := range replay.Calls {
		if call.ID != calls[i].ID || !json.Valid([]byte(text(call.Function.Arguments))) {
			t.Errorf("call %d is replayed as %+v", i, call)
		}
	}
}

func TestUnusableAnswers(t *testing.T) {
	for _, body := range []string{``, `<html>`, `{}`, `{"choices":[{}]}`, `{"choices":[{"message":{"tool_calls":[null]}}]}`, `{"choices":[{"message":{"tool_calls":[{"function":{}}]}}]}`} {
		if _, err := decode(llm.Endpoint{}, []byte(body)); llm.KindOf(err) != llm.Garbled {
			t.Errorf("%s: %v", body, err)
		}
	}
}

func TestAModelThatTakesToolsOnlyWithoutReasoning(t *testing.T) {
	model := llmtest.New(t, llmtest.OpenAI)
	model.Handle(func(r llmtest.Request) llmtest.Step {
		if r.Contains(`"reasoning_effort":"none"`) {
			return llmtest.Say("ok")
		}
		return llmtest.Reject("Function tools with reasoning_effort are not supported for this model in /v1/chat/completions.")
	})
	client := &Client{}
	request := llm.Request{Messages: []llm.Message{{Role: llm.User, Text: "hi"}}, Tools: []llm.Tool{{Name: "f"}}}
	for range 2 {
		if _, err := client.Generate(t.Context(), llm.Endpoint{Model: "m", BaseURL: model.URL, Key: llmtest.Key}, request); err != nil {
			t.Fatal(err)
		}
	}
	if n := len(model.Requests()); n != 3 {
		t.Errorf("%d requests, want one refusal and two answers", n)
	}
}

func TestForeignCallsGetReasoningWhereItIsDemanded(t *testing.T) {
	message := llm.Message{Role: llm.Assistant, Calls: []llm.Call{{Name: "f"}}}
	if (&Client{NeedsReasoning: true}).rebuild(message, 1).Reasoning == nil || (&Client{}).rebuild(message, 1).Reasoning != nil {
		t.Error("reasoning_content must be sent exactly to the providers that need it")
	}
}
