package sed

import (
	"slices"
	"strings"
	"testing"
)

// describe writes one letter for each command, and ! after one that runs or writes.
func describe(script string) string {
	commands, err := Parse(script)
	if err != nil {
		return "error"
	}
	var b strings.Builder
	for _, c := range commands {
		if b.WriteByte(c.Name); c.Runs() || c.File != "" {
			b.WriteByte('!')
		}
	}
	return b.String()
}

func TestParse(t *testing.T) {
	for script, want := range map[string]string{
		"1,/e/I!{s/e/w/2g;p}": "{sp}", `\,a/w,d`: "d", `s/\/e/\//`: "s", "s/[/]e/x/": "s", "s/[]/]/x/;q5": "sq", "s/[[:alpha:]/]/x/": "s",
		"a text; e id": "a", "a one\\\ne id": "a", "a one\\\\\ne id": "ae!", "a\\\none\ne id": "ae!", "# c\\\ne id": "#e!", ":a;ba;e": ":be!", ":a e id": "error",
		"s/a/b/ge": "s!", "s/a/b/ w f": "s!", "s/a/[/;e]/": "se!", "y/[/]/;e": "ye!", "r f;e": "r",
		"s/a/b": "error", "s/[/x/": "error", "k": "error", "pp": "error", "s[a[b[": "error", "s/[[./.]]/x/": "error", "1": "error",
	} {
		if got := describe(script); got != want {
			t.Errorf("%q: got %s, want %s", script, got, want)
		}
	}
}

func TestRehearse(t *testing.T) {
	for script, want := range map[string][]string{
		`s/\(a\+\) \(b\)/\2&\n\1/`: {"baa b\naa a"},
		"s/a/x/;s/x/y/g":           {"xa b a", "ya b a"},
		"s/(a)/x/;$a new":          {"new"},
		"y/a/b/":                   nil,
		`s/a/\x72/`:                nil,
		"s/a/b/2":                  nil,
	} {
		commands, _ := Parse(script)
		if got, ok := Rehearse(commands, false, []string{"aa b a"}); !slices.Equal(got, want) || ok != (want != nil) {
			t.Errorf("%q: got %q, %v", script, got, ok)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, script := range []string{"1,/e/I!{s/e/w/2g;p}", "a one\\\ntwo", `s/[[:alpha:]/]\(a\)/\1&/w f`, ":a;N;$!ba;y/a/b/"} {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		commands, err := Parse(script)
		if err != nil {
			return
		}
		Rehearse(commands, false, []string{"root /a;"})
		// Two newlines end any text, so what follows is a command.
		if longer, err := Parse(script + "\n\n\ne id"); err == nil && !slices.ContainsFunc(longer, Command.Runs) {
			t.Fatal("it hides the command after it")
		}
	})
}
