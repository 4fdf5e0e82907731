package policy

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/pipe-chatops/pipe/security/classify"
)

func TestTable(t *testing.T) {
	safe, confirm, forbidden := classify.Safe, classify.Confirm, classify.Forbidden
	for name, test := range map[string]struct {
		change func(*Request)
		want   Ruling
	}{
		"routine work runs":             {func(*Request) {}, RunAuto},
		"the zero request":              {func(r *Request) { *r = Request{} }, Refuse},
		"no verdict, even under yolo":   {func(r *Request) { r.Verdict, r.Yolo = 0, true }, Ask},
		"no origin":                     {func(r *Request) { r.Origin = "" }, Ask},
		"forbidden under yolo":          {func(r *Request) { r.Verdict, r.Yolo = forbidden, true }, Refuse},
		"a viewer reads":                {func(r *Request) { r.Verdict, r.Role = safe, Viewer }, RunRead},
		"a viewer reads on the host":    {func(r *Request) { r.Verdict, r.Role, r.HostHelper = safe, Viewer, true }, Refuse},
		"observing on the host":         {func(r *Request) { r.Verdict, r.Observe, r.HostHelper = safe, true, true }, Refuse},
		"a viewer with yolo":            {func(r *Request) { r.Role, r.Yolo = Viewer, true }, Refuse},
		"observe mode with yolo":        {func(r *Request) { r.Observe, r.Yolo = true, true }, Refuse},
		"a new target while observing":  {func(r *Request) { r.Observe, r.SparesServers, r.ChangesPipe = true, true, true }, Ask},
		"a worker":                      {func(r *Request) { r.Origin, r.Yolo = Background, true }, Propose},
		"an outside agent":              {func(r *Request) { r.Origin = Outside }, Ask},
		"an outside agent and a secret": {func(r *Request) { r.Origin, r.Private = Outside, true }, Refuse},
		"confirm":                       {func(r *Request) { r.Verdict = confirm }, Ask},
		"confirm under yolo":            {func(r *Request) { r.Verdict, r.Yolo = confirm, true }, RunYolo},
		"autonomy off":                  {func(r *Request) { r.Autonomy = false }, Ask},
		"the model asks":                {func(r *Request) { r.AskRequested = true }, Ask},
		"a model's patch":               {func(r *Request) { r.Verdict, r.Preapproved = confirm, true }, RunAuto},
		"a model's patch, autonomy off": {func(r *Request) { r.Verdict, r.Preapproved, r.Autonomy = confirm, true, false }, Ask},
		"a typed patch, autonomy off":   {func(r *Request) { r.Preapproved, r.Origin, r.Autonomy = true, Typed, false }, RunApproved},
		"a typed patch, protected":      {func(r *Request) { r.Preapproved, r.Origin, r.Protected = true, Typed, true }, Ask},
	} {
		t.Run(name, func(t *testing.T) {
			request := Request{Verdict: classify.Routine, Role: Admin, Origin: Model, Autonomy: true}
			test.change(&request)
			if got := Decide(request); got.Ruling != test.want {
				t.Errorf("Decide(%+v) = %+v, want ruling %d", request, got, test.want)
			}
		})
	}
}

func TestNothingOverridesAReasonToAsk(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := rapid.Make[Request]().Draw(t, "request")
		r.Verdict = rapid.SampledFrom([]classify.Verdict{classify.Routine, classify.Confirm}).Draw(t, "verdict")
		r.Role, r.Origin = Admin, rapid.SampledFrom([]Origin{Typed, Model}).Draw(t, "origin")
		reasons := []*bool{&r.Tainted, &r.DeniedEarlier, &r.Stale, &r.NoBackup, &r.Protected, &r.TwoPerson, &r.ChangesPipe}
		only := rapid.IntRange(0, len(reasons)-1).Draw(t, "reason")
		for i, reason := range reasons {
			*reason = i == only
		}
		if got := Decide(r); (got.Ruling != Ask && got.Ruling != Refuse) || got.Why == "" {
			t.Fatalf("Decide(%+v) = %+v", r, got)
		}
	})
}
