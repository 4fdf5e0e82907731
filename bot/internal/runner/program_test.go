package runner

import (
	"fmt"
	"testing"
)

func TestOutputOf(t *testing.T) {
	for _, test := range []struct {
		argv []string
		want string
	}{
		{[]string{"echo", "$HOME; *"}, "$HOME; *\n<nil>"},
		{[]string{"bash", "-c", "echo $LC_ALL; echo noise >&2"}, "C\n<nil>"},
		{[]string{"bash", "-c", "echo part; printf 'why\\nmore' >&2; exit 1"}, "part\nwhy"},
		{[]string{"false"}, "exit code 1"},
		{[]string{"no-such-program"}, "the program no-such-program is not installed"},
	} {
		if output, err := OutputOf(t.Context(), "/", test.argv...); output+fmt.Sprint(err) != test.want {
			t.Errorf("%q: got %q and %v, want %q", test.argv, output, err, test.want)
		}
	}
}
