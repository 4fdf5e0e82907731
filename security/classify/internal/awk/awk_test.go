package awk

import "testing"

func printOnly() []string {
	return []string{
		`$3 > 5 { print $1 }`, `{ print ($1 > $2) }`, "{ print $1\n x = $2 > 3 }", `/a|b/ || /system/`, `{ print "a|b > \"c\" getline" }`,
		`{ n = a[1] / 2 / $3; print n }`, "# system(\"id\")\n1", `{ split($0, p, /[/]/) }`, `{ print "x" > "/dev/stderr" }`, `{ mysystem = 1e3 }`,
	}
}

func TestProgramsThatOnlyPrint(t *testing.T) {
	for _, program := range printOnly() {
		if err := Check(program); err != nil {
			t.Errorf("%q: %v", program, err)
		}
	}
}

func TestProgramsThatMayDoMore(t *testing.T) {
	for _, program := range []string{
		`{ system ("id") }`, `{ print | "sh" }`, `{ print |& "sh" }`, `{ print($1) > $2 }`, "{ print 1 &&\n 2 > \"f\" }", "{ print 1 \\\n > \"f\" }",
		`{ print > "/dev/stderr" "x" }`, `{ getline < "f" }`, `{ print ENVIRON["A"] }`, `@load "x"`, `{ a = 1. / 2; system("id"); b = 1 / 2 }`,
		`{ i++ /"/; system("id") } #"`, `{ print length /"/; system("id") } #"`, `/[/ { system("id") } /]/`, "{ sys\\\ntem(\"id\") }", `{ print "a }`, `{ awk::system("id") }`,
	} {
		if Check(program) == nil {
			t.Errorf("%q passed", program)
		}
	}
}

func FuzzCheck(f *testing.F) {
	for _, program := range printOnly() {
		f.Add(program)
	}
	f.Fuzz(func(t *testing.T, program string) {
		for _, rule := range []string{`{ system("id") }`, `{ print | "sh" }`, `{ print > "f" }`} {
			if Check(program+"\n\n"+rule) == nil {
				t.Fatalf("it hides %s after it", rule)
			}
		}
	})
}
