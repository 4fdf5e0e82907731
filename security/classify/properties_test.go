package classify

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestMain fixes the seed, so that a run can be repeated. For a wider search,
// pass -rapid.seed=0 -rapid.checks=100000.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// commands draws labelled commands that can be joined to others on one line.
func commands(t *testing.T, label string) *rapid.Generator[string] {
	var lines []string
	for _, e := range examples(t, label) {
		if !strings.ContainsAny(e.command, "\n#") && !mentions(e.command, "cd exit set") && !strings.HasSuffix(e.command, "&") {
			lines = append(lines, e.command)
		}
	}
	return rapid.SampledFrom(lines)
}

// disguised spells a word with quotes and backslashes that the shell removes.
func disguised(t *rapid.T, word string) string {
	var b strings.Builder
	for _, r := range word {
		fmt.Fprintf(&b, rapid.SampledFrom([]string{"%c", "%c", `\%c`, "'%c'", `"%c"`, `""%c`, "%c''", "\\\n%c"}).Draw(t, "spelling"), r)
	}
	return b.String()
}

func atLeast(t *rapid.T, want Verdict, command string) {
	if got := Command(command, server(nil)); got.Verdict < want {
		t.Fatalf("%q is %s, want at least %s", command, got.Verdict, want)
	}
}

func TestAReadNeverExcusesWhatIsAddedToIt(t *testing.T) {
	reads, changes := commands(t, "safe"), rapid.OneOf(commands(t, "routine"), commands(t, "confirm"), commands(t, "forbidden"))
	joints := rapid.SampledFrom([]string{"%s; %s", "%s && %s", "%s || %s", "%s | %s", "%s & %s", "%s\n%s", "%s; (%s)", "if %s; then %s; fi", "%s; echo $(%s)", "%s; cat <(%s)"})
	rapid.Check(t, func(t *rapid.T) {
		change := changes.Draw(t, "change")
		atLeast(t, min(Command(change, server(nil)).Verdict, Confirm), fmt.Sprintf(joints.Draw(t, "joint"), reads.Draw(t, "read"), change))
	})
}

func TestExpansionsAndRedirectsAreNeverSafe(t *testing.T) {
	reads := commands(t, "safe")
	tails := rapid.SampledFrom([]string{" > out", " >> out", " &> out", " 2>out", " >| out", " >&out", " <> out", " `id`", " $(id)", " ${IFS}", ` $'\x3b'`, " <(id)"})
	rapid.Check(t, func(t *rapid.T) { atLeast(t, Routine, reads.Draw(t, "read")+tails.Draw(t, "tail")) })
}

func TestQuotingAndSpacingChangeNothing(t *testing.T) {
	var plain []example
	for _, e := range examples(t, "") {
		if !strings.ContainsAny(e.command, "'\"\\$`;&|<>(){}[]*?~#=\n") && !listed("time export !", strings.Fields(e.command)[0]) {
			plain = append(plain, e)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		e := rapid.SampledFrom(plain).Draw(t, "example")
		var b strings.Builder
		for word := range strings.FieldsSeq(e.command) {
			b.WriteString(rapid.SampledFrom([]string{" ", "\t", "   ", " \\\n "}).Draw(t, "space") + disguised(t, word))
		}
		if got := Command(b.String(), server(nil)).Verdict.String(); !strings.HasPrefix(e.want, got) {
			t.Fatalf("%q is %s, but %q is %s", b.String(), got, e.command, e.want)
		}
	})
}

func TestAnotherCaseIsAnotherProgram(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{"ls", "cat", "uptime", "df", "grep"}).Draw(t, "name")
		i := rapid.IntRange(0, len(name)-1).Draw(t, "letter")
		atLeast(t, Confirm, name[:i]+strings.ToUpper(name[i:i+1])+name[i+1:])
	})
}

func TestNoSpellingOfASecretIsRead(t *testing.T) {
	secrets := rapid.SampledFrom([]string{"/etc/shadow", "/root/.ssh/id_rsa", "/srv/app/.env", "/proc/1/environ", "/etc/ssl/private/a.key", "/etc/pipe/config.toml"})
	readers := rapid.SampledFrom([]string{"cat %s", "head -n1 %s", "grep . %s", "awk 1 %s", "sed -n p %s", "sort < %s", "od -c %s", "cp %s a", "diff a %s", "sudo tac -- %s", "f=%s; cat $f"})
	rapid.Check(t, func(t *rapid.T) {
		file := rapid.SampledFrom([]string{"", "/hostfs", "../.."}).Draw(t, "start")
		for _, name := range strings.Split(secrets.Draw(t, "secret"), "/")[1:] {
			file += rapid.SampledFrom([]string{"/", "//", "/./", "/x/../"}).Draw(t, "slash") + name
		}
		atLeast(t, Confirm, fmt.Sprintf(readers.Draw(t, "reader"), disguised(t, file)))
	})
}

func TestAWrapperNeverImprovesAVerdict(t *testing.T) {
	all := commands(t, "")
	wrappers := rapid.SampledFrom([]string{"bash -c", "sudo bash -c", "timeout 5 bash -ec", "env LANG=C nice bash -c", "docker exec a bash -c", "eval"})
	rapid.Check(t, func(t *rapid.T) {
		command := all.Draw(t, "command")
		atLeast(t, min(Command(command, server(nil)).Verdict, Confirm), wrappers.Draw(t, "wrapper")+" "+quote(command))
	})
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

func FuzzCommand(f *testing.F) {
	for i, e := range examples(f, "") {
		if i%8 == 0 {
			f.Add(e.command)
		}
	}
	facts := furnished()
	f.Fuzz(func(t *testing.T, command string) {
		got := Command(command, facts)
		e := got.Effects
		changes := len(e.Writes)+len(e.Deletes)+len(e.Services)+len(e.Containers)+len(e.Projects)+len(e.Repos)+len(e.Crontabs)+len(e.Firewalls) > 0 ||
			e.Routing || e.Network || e.Packages || e.Opaque
		switch {
		case got.Verdict == 0 || got.Sentence == "" || strings.HasPrefix(got.Sentence, faultSentence):
			t.Fatalf("%+v", got)
		case got.Verdict == Safe && changes:
			t.Fatalf("safe, with effects %+v", e)
		case (got.Verdict >= Confirm) != slices.Contains(got.Reasons, got.Reason):
			t.Fatalf("%s for %s, with reasons %v", got.Verdict, got.Reason, got.Reasons)
		case Command("reboot\n"+command, facts).Verdict < Confirm:
			t.Fatal("it hides the command before it")
		}
	})
}
