package sdktest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/pipe-chatops/pipe/sdk"
)

func (r *Run) do(plan sdk.Plan) sdk.Outcome {
	r.Plans = append(r.Plans, plan)
	for _, step := range plan.Steps {
		if err := r.host.checkGrants(step); err != nil {
			return sdk.Outcome{Status: sdk.Refused, Message: err.Error()}
		}
	}
	switch {
	case plan.DryRun:
		return sdk.Outcome{Status: sdk.Previewed, Message: "A dry run changes nothing."}
	case !r.host.NeedsApproval(plan):
		return r.host.execute(plan)
	case !r.host.Caller.Admin || r.host.Caller.Observe:
		return sdk.Outcome{Status: sdk.Refused, Message: "The caller can only read."}
	case r.start.GetCaller().GetBackground():
		return sdk.Outcome{Status: sdk.Proposed, Message: "Background work only reads."}
	default:
		r.Pending = &plan
		return sdk.Outcome{Status: sdk.Pending, Message: "It waits for approval."}
	}
}

func (h *Host) checkGrants(a sdk.Action) error {
	grants := h.manifest.GetGrants()
	if s := a.Safeguards; len(s.Before)+len(s.After)+len(s.Inverse) > 0 {
		if err := grants.CheckAction(string(sdk.KindCommand), ""); err != nil {
			return err
		}
	}
	var kinds []sdk.Kind
	for kind, set := range map[sdk.Kind]bool{
		sdk.KindCommand: a.Command != nil, sdk.KindReadFile: a.ReadFile != nil, sdk.KindWriteFile: a.WriteFile != nil,
		sdk.KindFetch: a.Fetch != nil, sdk.KindClone: a.Clone != nil, sdk.KindContainer: a.Container != nil,
		sdk.KindService: a.Service != nil, sdk.KindRegistry: a.Registry != nil, sdk.KindInspect: a.Inspect != nil,
	} {
		if set {
			kinds = append(kinds, kind)
		}
	}
	if len(kinds) != 1 {
		return grants.CheckAction("", "")
	}
	return grants.CheckAction(string(kinds[0]), cmp.Or(a.Inspect, &sdk.Inspect{}).Query)
}

func (h *Host) execute(plan sdk.Plan) sdk.Outcome {
	outcome := sdk.Outcome{Status: sdk.Done}
	for _, step := range plan.Steps {
		result, err := h.step(step)
		if err != nil {
			result.Failure = err.Error()
		}
		outcome.Results = append(outcome.Results, result)
		if result.Failure != "" {
			outcome.Status, outcome.Message = sdk.Failed, result.Failure
			break
		}
	}
	return outcome
}

func (h *Host) step(a sdk.Action) (sdk.Result, error) {
	switch {
	case a.Command != nil:
		if result, ok := h.Commands[a.Command.Script]; ok {
			return result, nil
		}
	case a.ReadFile != nil:
		if content, ok := h.Files[a.ReadFile.Path]; ok {
			return sdk.Result{Output: content}, nil
		}
	case a.WriteFile != nil:
		h.Files[a.WriteFile.Path] = a.WriteFile.Content
		return sdk.Result{}, nil
	case a.Inspect != nil:
		if answer, ok := h.Queries[a.Inspect.Query]; ok {
			return sdk.Result{Data: json.RawMessage(answer)}, nil
		}
	case a.Fetch != nil && h.HTTP != nil:
		return h.fetch(a.Fetch)
	}
	if h.Other != nil {
		return h.Other(a)
	}
	described, _ := json.Marshal(a) // It has just been decoded.
	return sdk.Result{}, fmt.Errorf("the test has no answer for %s", described)
}

func (h *Host) fetch(f *sdk.Fetch) (sdk.Result, error) {
	request, err := http.NewRequestWithContext(h.t.Context(), f.Method, f.URL, bytes.NewReader(f.Body))
	if err != nil {
		return sdk.Result{}, err
	}
	if f.Header != nil {
		request.Header = f.Header
	}
	recorder := httptest.NewRecorder()
	h.HTTP.ServeHTTP(recorder, request)
	return sdk.Result{Response: &sdk.Response{URL: f.URL, Status: recorder.Code, Header: recorder.Header(), Body: recorder.Body.Bytes()}}, nil
}
