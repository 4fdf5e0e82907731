package feed

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestBaseScores(t *testing.T) {
	for vector, want := range map[string]float64{
		"CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:C/C:H/I:H/A:H": 10, "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H": 9.8,
		"CVSS:3.1/AV:N/AC:H/PR:N/UI:N/S:U/C:H/I:H/A:H": 8.1, "CVSS:3.0/AV:L/AC:L/PR:L/UI:N/S:U/C:H/I:H/A:H": 7.8,
		"CVSS:3.1/AV:N/AC:L/PR:L/UI:R/S:C/C:L/I:L/A:N": 5.4, "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:N/A:N": 0, "high": 0,
	} {
		if got := baseScore(vector); got != want {
			t.Errorf("%s: got %v, want %v", vector, got, want)
		}
	}
}

func TestTheFixIsThatOfTheInstalledLine(t *testing.T) {
	var r record
	err := json.Unmarshal([]byte(`{"id":"GHSA-x","aliases":["CVE-2026-1234"],"related":["CVE-2020-1111"],"database_specific":{"severity":"MODERATE"},"affected":[
		{"package":{"ecosystem":"PyPI","name":"Some_Name"},"ranges":[{"type":"GIT","events":[{"introduced":"0"},{"fixed":"1abc"}]},
		 {"type":"ECOSYSTEM","events":[{"introduced":"0"},{"fixed":"1.4"},{"introduced":"2.0"},{"fixed":"2.10"},{"introduced":"3.0"},{"fixed":"3.1; reboot"}]}]},
		{"package":{"ecosystem":"Ubuntu:Pro:22.04:LTS","name":"some-name"},"ranges":[{"type":"ECOSYSTEM","events":[{"introduced":"0"},{"fixed":"9"}]}]}]}`), &r)
	a := r.condense("")
	if err != nil || a.Severity != Medium || !slices.Equal(a.CVEs, []string{"CVE-2026-1234"}) {
		t.Fatalf("%+v, %v", a, err)
	}
	for query, want := range map[Query]string{
		{"PyPI", "some-name", "0.9"}: "1.4", {"PyPI", "some-name", "2.9"}: "2.10", {"PyPI", "some-name", "3.0"}: "", {"Ubuntu:22.04:LTS", "some-name", "1"}: "",
	} {
		if got := a.Fix(query); got != want {
			t.Errorf("%v: got %q, want %q", query, got, want)
		}
	}
}
