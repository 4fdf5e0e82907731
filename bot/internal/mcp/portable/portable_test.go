package portable

import (
	"regexp"
	"strings"
	"testing"
)

func TestNamesFitAndStayApart(t *testing.T) {
	fit, seen, long := regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_-]{0,63}$`), map[string]bool{}, strings.Repeat("x", 80)
	for _, name := range []string{"a_b", "a.b", "a b", "a/b", "żółć", "", long, long + "y"} {
		got := Name("mcp__s__", name)
		if !fit.MatchString(got) || seen[got] {
			t.Errorf("%q became %q", name, got)
		}
		seen[got] = true
	}
	if !seen["mcp__s__a_b"] {
		t.Error("a name that fits was changed")
	}
}

func TestAdapt(t *testing.T) {
	for schema, properties := range map[string]string{
		`null`: `{}`, `{"type":"string"}`: `{}`, `{"$schema":"x","type":"object","required":["gone"]}`: `{}`,
		`{"properties":{"a":{"type":"array"},"b":true},"required":["a"]}`:                                            `{"a":{"type":"array","items":{}},"b":{}},"required":["a"]`,
		`{"properties":{"a":{"type":["string","null"],"format":"uri","pattern":"(?<x>)"}}}`:                          `{"a":{"type":"string","description":"Format: uri."}}`,
		`{"properties":{"a":{"type":"integer","enum":[1,2]},"b":{"const":"x"}}}`:                                     `{"a":{"type":"integer","description":"One of: 1, 2."},"b":{"type":"string","enum":["x"]}}`,
		`{"properties":{"a":{"anyOf":[{"$ref":"#/$defs/N"},{"type":"null"}]}},"$defs":{"N":{"type":"number"}}}`:      `{"a":{"type":"number"}}`,
		`{"properties":{"a":{"$ref":"https://example.com/s"}}}`:                                                      `{"a":{}}`,
		`{"oneOf":[{"properties":{"k":{"const":"a"}},"required":["k"]},{"properties":{"k":{"const":"b"},"n":{}}}]}`:  `{"k":{"type":"string","enum":["a","b"]},"n":{}}`,
		`{"allOf":[{"properties":{"a":{}},"required":["a"]},{"properties":{"b":{"minimum":"x","type":"boolean"}}}]}`: `{"a":{},"b":{"type":"boolean"}},"required":["a"]`,
	} {
		if got, want := string(Adapt([]byte(schema)).Schema), `{"type":"object","properties":`+properties+`}`; got != want {
			t.Errorf("%s\n got %s\nwant %s", schema, got, want)
		}
	}
}

func TestALoopOfReferencesEnds(t *testing.T) {
	got := string(Adapt([]byte(`{"properties":{"a":{"$ref":"#"},"b":{"$ref":"#"},"c":{"$ref":"#"},"d":{"$ref":"#"},"e":{"$ref":"#"},"z":{"type":"string"}}}`)).Schema)
	if len(got) > 20_000 || !strings.HasSuffix(got, `"z":{"type":"string"}}}`) {
		t.Errorf("%d bytes: %.200s", len(got), got)
	}
}

func TestARenamedArgumentGetsItsNameBack(t *testing.T) {
	args, shown := Adapt([]byte(`{"properties":{"$top":{},"b":{}},"required":["$top"]}`)), Name("", "$top")
	if got := string(args.Restore([]byte(`{"` + shown + `":10,"b":1}`))); got != `{"$top":10,"b":1}` || strings.Count(string(args.Schema), shown) != 2 {
		t.Errorf("got %s from %s", got, args.Schema)
	}
}
