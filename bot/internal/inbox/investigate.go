package inbox

import (
	"context"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
)

// investigateEvery is how soon one problem may be investigated again.
const investigateEvery = 6 * time.Hour

// Investigator has a worker that can only read look into an alert. The
// dossier is data, and proposals are the changes that the worker tried.
type Investigator func(ctx context.Context, dossier string) (findings string, proposals []string, err error)

func (in *Inbox) investigateSuspects(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case id := <-in.suspected:
			if err := in.investigate(ctx, id); err != nil && ctx.Err() == nil {
				in.Log.Warn("cannot investigate an alert", "alert", id, "error", err)
			}
		}
	}
}

func (in *Inbox) investigate(ctx context.Context, id int64) error {
	it, allowed, err := in.claimInvestigation(ctx, id)
	if err != nil || !allowed {
		return err
	}
	findings, proposals, err := in.Investigate(ctx, in.dossier(ctx, it))
	if err != nil {
		return err
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if it, err = in.byID(ctx, id); err != nil {
		return err
	}
	it.Findings, it.Proposals = action.Clip(in.Redact(findings), 2500), nil
	for _, proposal := range proposals {
		it.Proposals = append(it.Proposals, in.Redact(proposal))
	}
	if it.closed > 0 && !it.OneShot {
		return in.save(ctx, &it, "")
	}
	return in.save(ctx, &it, investigated)
}

// claimInvestigation counts an investigation against the limits before it
// starts, so that a failing model or a restart cannot get round them.
func (in *Inbox) claimInvestigation(ctx context.Context, id int64) (it item, allowed bool, err error) {
	if !in.ModelReady() {
		return it, false, nil
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if it, err = in.byID(ctx, id); err != nil || (it.closed > 0 && !it.OneShot) {
		return it, false, err
	}
	since := time.Now().Add(-investigateEvery).Unix()
	recent, err := in.find(ctx, `WHERE investigated >= ?`, min(since, in.midnight()))
	left := in.OwnDaily
	if it.Outside {
		left = in.OutsideDaily
	}
	for _, other := range recent {
		if other.Source == it.Source && other.Key == it.Key && other.investigated > since {
			return it, false, nil
		}
		if other.Outside == it.Outside && other.investigated >= in.midnight() {
			left--
		}
	}
	if err != nil || left <= 0 {
		return it, false, err
	}
	it.investigated = time.Now().Unix()
	return it, true, in.save(ctx, &it, "")
}
