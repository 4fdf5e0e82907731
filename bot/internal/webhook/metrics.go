package webhook

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// Metric is a family of samples. A name that ends in _total is a counter, and
// any other a gauge.
type Metric struct {
	Name, Help string
	// Values holds a sample for each value of Label, or without a label one under "".
	Label  string
	Values map[string]float64
}

// metrics writes Prometheus's text format. The few lines here keep its client
// library out of the idle daemon's memory.
func (h handler) metrics(w http.ResponseWriter, r *http.Request) {
	if !isLocal(r) && !h.bearsToken(r) {
		unauthorised(w)
		return
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	for _, metric := range h.Metrics(r.Context()) {
		kind := "gauge"
		if strings.HasSuffix(metric.Name, "_total") {
			kind = "counter"
		}
		fmt.Fprintf(w, "# HELP %s %s\n# TYPE %s %s\n", metric.Name, metric.Help, metric.Name, kind)
		for _, value := range slices.Sorted(maps.Keys(metric.Values)) {
			labels := ""
			if metric.Label != "" {
				labels = fmt.Sprintf("{%s=%q}", metric.Label, value)
			}
			fmt.Fprintf(w, "%s%s %g\n", metric.Name, labels, metric.Values[value])
		}
	}
}
