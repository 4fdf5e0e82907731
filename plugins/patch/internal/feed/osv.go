package feed

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/pipe-chatops/pipe/plugins/patch/internal/pkgs"
	"github.com/pipe-chatops/pipe/sdk"
)

const (
	maxBatch = 1000
	// maxBatches and maxLookups bound the requests of one scan.
	maxBatches = 1000
	maxLookups = 10_000
	// maxRejected stops the search for the queries that spoil a batch.
	maxRejected = 20
)

// Query is one version of one package.
type Query struct {
	Ecosystem     pkgs.Ecosystem
	Name, Version string
}

// Hit names an advisory and its revision.
type Hit struct{ ID, Modified string }

// OSV is the database, for the length of one scan.
type OSV struct {
	Call *sdk.Call
	URL  string

	batches, rejected int
}

type wireQuery struct {
	Package struct {
		Name      string         `json:"name"`
		Ecosystem pkgs.Ecosystem `json:"ecosystem"`
	} `json:"package"`
	Version   string `json:"version"`
	PageToken string `json:"page_token,omitempty"`
}

func (w wireQuery) query() Query { return Query{w.Package.Ecosystem, w.Package.Name, w.Version} }

// Hits has a key for each query that was answered in full, also after an error.
func (o *OSV) Hits(ctx context.Context, queries []Query) (map[Query][]Hit, error) {
	waiting := make([]wireQuery, len(queries))
	for i, q := range queries {
		waiting[i].Package.Ecosystem, waiting[i].Package.Name, waiting[i].Version = q.Ecosystem, q.Name, q.Version
	}
	hits := make(map[Query][]Hit, len(queries))
	for len(waiting) > 0 {
		size := min(len(waiting), maxBatch)
		more, err := o.ask(ctx, waiting[:size], hits)
		if err != nil {
			for _, w := range waiting {
				delete(hits, w.query())
			}
			return hits, err
		}
		waiting = append(waiting[size:], more...)
	}
	return hits, nil
}

// ask adds a batch's answers to hits, and returns the queries that have another page.
func (o *OSV) ask(ctx context.Context, batch []wireQuery, hits map[Query][]Hit) (more []wireQuery, err error) {
	if o.batches++; o.batches > maxBatches {
		return nil, errors.New("its answer has no end")
	}
	body, _ := json.Marshal(map[string][]wireQuery{"queries": batch}) // It is only strings.
	answer, err := Get[struct {
		Results []struct {
			Vulns []Hit
			Next  string `json:"next_page_token"`
		}
	}](ctx, o.Call, o.endpoint("querybatch"), body)
	switch {
	case errors.Is(err, errRejected) && o.rejected < maxRejected:
		return o.askApart(ctx, batch, hits)
	case err != nil:
		return nil, err
	case len(answer.Results) != len(batch):
		return nil, errors.New("its answer does not match the question")
	}
	for i, result := range answer.Results {
		w := batch[i]
		hits[w.query()] = append(hits[w.query()], result.Vulns...)
		if w.PageToken = result.Next; w.PageToken != "" {
			more = append(more, w)
		}
	}
	return more, nil
}

// askApart finds the query that made OSV reject a whole batch, and leaves it unanswered.
func (o *OSV) askApart(ctx context.Context, batch []wireQuery, hits map[Query][]Hit) ([]wireQuery, error) {
	if len(batch) == 1 {
		o.rejected++
		delete(hits, batch[0].query())
		return nil, nil
	}
	first, err := o.ask(ctx, batch[:len(batch)/2], hits)
	if err != nil {
		return nil, err
	}
	second, err := o.ask(ctx, batch[len(batch)/2:], hits)
	return slices.Concat(first, second), err
}

// Lookup adds to known the advisories that it lacks or has in an older revision.
func (o *OSV) Lookup(ctx context.Context, hits []Hit, known map[string]Advisory) error {
	hits = slices.DeleteFunc(slices.Clone(hits), func(hit Hit) bool {
		advisory, ok := known[hit.ID]
		return ok && advisory.Modified == hit.Modified
	})
	var mu sync.Mutex
	var failures []error
	var group errgroup.Group
	group.SetLimit(8)
	for _, hit := range hits[:min(len(hits), maxLookups)] {
		group.Go(func() error {
			mu.Lock()
			down := len(failures) >= maxRejected
			mu.Unlock()
			if down {
				return nil
			}
			found, err := Get[record](ctx, o.Call, o.endpoint("vulns/"+url.PathEscape(hit.ID)), nil)
			if err == nil && found.ID == "" {
				err = errors.New("its answer is not an advisory")
			}
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				failures = append(failures, err)
			} else {
				known[hit.ID] = found.condense(hit.Modified)
			}
			return nil
		})
	}
	_ = group.Wait() // One advisory's failure does not stop the others.
	if len(failures) > 0 {
		return failures[0]
	}
	return nil
}

func (o *OSV) endpoint(name string) string { return strings.TrimSuffix(o.URL, "/") + "/v1/" + name }
