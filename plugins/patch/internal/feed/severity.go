package feed

import (
	"math"
	"strings"
)

// Severity ranks a flaw.
type Severity uint8

// The severities, in order.
const (
	Unrated Severity = iota
	Low
	Medium
	High
	Critical
)

func (s Severity) String() string {
	return [...]string{"unrated", "low", "medium", "high", "critical"}[min(s, Critical)]
}

func severityNamed(word string) Severity {
	switch strings.ToLower(word) {
	case "critical":
		return Critical
	case "high", "important":
		return High
	case "medium", "moderate":
		return Medium
	case "low", "negligible":
		return Low
	default:
		return Unrated
	}
}

func severityOfVector(vector string) Severity {
	switch score := baseScore(vector); {
	case score >= 9:
		return Critical
	case score >= 7:
		return High
	case score >= 4:
		return Medium
	case score > 0:
		return Low
	default:
		return Unrated
	}
}

// baseScore is that of a CVSS 3 vector, and 0 for anything else.
func baseScore(vector string) float64 {
	if !strings.HasPrefix(vector, "CVSS:3.") {
		return 0
	}
	weights := map[string]float64{
		"AV:N": 0.85, "AV:A": 0.62, "AV:L": 0.55, "AV:P": 0.2, "AC:L": 0.77, "AC:H": 0.44,
		"PR:N": 0.85, "PR:L": 0.62, "PR:H": 0.27, "UI:N": 0.85, "UI:R": 0.62,
		"C:H": 0.56, "C:L": 0.22, "I:H": 0.56, "I:L": 0.22, "A:H": 0.56, "A:L": 0.22,
	}
	scopeChanges := strings.Contains(vector, "/S:C")
	if scopeChanges {
		weights["PR:L"], weights["PR:H"] = 0.68, 0.5
	}
	m := map[string]float64{}
	for metric := range strings.SplitSeq(vector, "/") {
		name, _, _ := strings.Cut(metric, ":")
		m[name] = weights[metric]
	}
	loss := 1 - (1-m["C"])*(1-m["I"])*(1-m["A"])
	impact, factor := 6.42*loss, 1.0
	if scopeChanges {
		impact, factor = 7.52*(loss-0.029)-3.25*math.Pow(loss-0.02, 15), 1.08
	}
	if impact <= 0 {
		return 0
	}
	score := min(factor*(impact+8.22*m["AV"]*m["AC"]*m["PR"]*m["UI"]), 10)
	return math.Ceil(math.Round(score*1e5)/1e4) / 10
}
