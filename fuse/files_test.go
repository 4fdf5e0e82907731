package fuse_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/fuse"
)

const fixture = `printf 'port = 80\nname = shop\n' >app.ini; chmod 640 app.ini
printf '1\351\n' >latin; echo other >other.ini; ln -s app.ini current; mkdir -p conf/sub; echo a >conf/a; echo b >conf/sub/b; chmod 600 conf/a
[ "$(id -u)" != 0 ] || chown 1234:4321 app.ini conf/sub`

func TestEveryFileChangeIsUndoneAndRedoneExactly(t *testing.T) {
	t.Parallel()
	for _, script := range []string{
		"sed -i s/80/81/ app.ini", "echo x | tee -a app.ini new.ini", "echo x >current", "cp other.ini app.ini", "mv app.ini moved.ini",
		"mv other.ini app.ini", "ln -sfn other.ini current", "ln -s app.ini 'new link'", "rm app.ini current", "touch new", "chmod 2750 conf",
		"chmod -R go= conf", "mkdir -p x/y/z", "cp -r conf copy", "rm conf/sub/b && rmdir conf/sub", `echo x >"it's -odd"`,
	} {
		t.Run(script, func(t *testing.T) {
			machinesFor(script, "-sfn", "2750", "-odd", "cp -r")(t, func(t *testing.T, b *bench) {
				b.sh(fixture)
				before := b.tree()
				plan := b.prepare(b.script(script))
				equal(t, b.tree(), before)
				contains(t, plan.Undo, "Can be undone:")
				report := b.apply(plan)
				after := b.tree()
				if report.Failure != "" || after == before {
					t.Fatalf("nothing changed: %+v", report)
				}
				undone := b.undo(report.Entry)
				equal(t, b.tree(), before)
				equal(t, b.status(report.Entry), fuse.Undone)
				b.undo(undone.Entry)
				equal(t, b.tree(), after)
				equal(t, b.status(report.Entry), fuse.Done)
			})
		})
	}
}

func TestWritingAFileKeepsItsModeAndOwnerAndCreatesParents(t *testing.T) {
	onBoth(t, func(t *testing.T, b *bench) {
		b.sh(fixture)
		before, attributes := b.tree(), b.sh("stat -c '%a %u:%g' app.ini")
		first, second := b.do(b.write("app.ini", "\x00\xff")), b.do(b.write("new/dir/f", "text"))
		equal(t, b.sh("stat -c '%a %u:%g' app.ini"), attributes)
		equal(t, b.sh("base64 app.ini; stat -c %a new new/dir/f"), "AP8=\n755\n644")
		b.undo(second.Entry)
		b.undo(first.Entry)
		equal(t, b.tree(), before)
	})
}

func TestPipesOwnFilesArePrivateAndUnvalidated(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.sh("mkdir real; ln -s real data")
	change := b.write("data/skills/x.json", "not json")
	change.File.Own = true
	b.do(change)
	equal(t, b.sh("stat -c %a real/skills real/skills/x.json"), "700\n600")
	change.File.Remove = true
	b.undo(b.do(change).Entry)
	equal(t, b.sh("cat real/skills/x.json"), "not json")
}

func TestAHardLinkStillSharesItsContent(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.sh("echo a long old text >a; ln a b")
	b.do(b.write("a", "new"))
	equal(t, b.sh("cat b"), "new")
}

func TestTheCardShowsTheTrueDiff(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		"sed -i 's/80/8080/' app.ini":                      "-port = 80\n+port = 8080\n name = shop\n",
		"echo debug = on >>app.ini":                        " name = shop\n+debug = on\n",
		"echo only | tee app.ini":                          "-port = 80\n-name = shop\n+only\n",
		"cp other.ini current":                             "-name = shop\n+other\n",
		"cat >fresh <<'E'\nhello\nE":                       "--- /dev/null",
		"sed -i s/80/81/ app.ini; sed -i s/81/82/ app.ini": "-port = 80\n+port = 82\n",
		"cp app.ini new; echo x >>new; mv new app.ini":     " name = shop\n+x\n",
		"mv app.ini old; echo fresh >app.ini":              "-name = shop\n+fresh\n",
		"sed -i s/absent/x/ app.ini":                       "stays as it is",
		"sed -i s/1/2/ latin":                              "+2\uFFFD",
		"date >app.ini":                                    "cannot be shown",
		"rm app.ini other.ini":                             "Removes 2 files (28 bytes)",
		"rm -r conf":                                       "Removes 2 files (4 bytes) under",
		"find conf -name b -delete":                        "Removes 1 file (2 bytes) under",
		"echo x >>.bashrc":                                 "persistent access",
	} {
		t.Run(script, func(t *testing.T) {
			machinesFor(script, "conf", "8080")(t, func(t *testing.T, b *bench) {
				b.sh(fixture)
				contains(t, card(b.prepare(b.script(script))), want)
			})
		})
	}
}

func TestTheCardShowsNoDiffThatItCannotBeSureOf(t *testing.T) {
	t.Parallel()
	for _, script := range []string{
		"if test -f x; then echo a >app.ini; else echo b >app.ini; fi",
		"test -f x && echo a >app.ini || echo b >app.ini",
		"echo a >app.ini; echo b >app.ini; echo a >app.ini",
		"rm app.ini; echo a >>app.ini",
		"echo a >app.ini; rm app.ini",
		"cp -n other.ini app.ini",
		"mv current elsewhere",
	} {
		b := newBench(t)
		b.sh(fixture)
		if plan := b.prepare(b.script(script)); len(plan.Diffs) > 0 {
			t.Errorf("%s shows %q", script, plan.Diffs)
		}
	}
}

func TestBrokenSyntaxIsRestoredButNeverBlocksARepair(t *testing.T) {
	t.Parallel()
	for name, text := range map[string][2]string{
		"a.json": {`{"a": 1}`, `{"a": 1,}`}, "a.toml": {"a = 1\n", "a = \n"}, "a.yml": {"a: !Ref b\n---\nc: 1\n", "a: 1\n---\nb: [\n"},
	} {
		b, good, bad := newBench(t), text[0], text[1]
		if report := b.apply(b.prepare(b.write(name, bad))); !report.Restored || b.tree() != "" {
			t.Errorf("a broken new %s stayed: %+v", name, report)
		}
		contains(t, receipt(b.do(b.write(name, good))), "Checked: ")
		report := b.apply(b.prepare(b.write(name, bad)))
		contains(t, report.Failure, "Check failed", "line ", "put back")
		equal(t, b.sh("cat "+name), strings.TrimSpace(good))
		equal(t, report.Undoable, false)

		must(t, os.WriteFile(b.dir+"/"+name, []byte(bad), 0o644))
		contains(t, receipt(b.do(b.write(name, bad+"\n"))), "Fails as it did before")
		repair := b.do(b.write(name, good))
		contains(t, card(b.prepareUndo(repair.Entry)), "will probably fail again")
		b.undo(repair.Entry)
		equal(t, b.sh("cat "+name), strings.TrimSpace(bad))
	}
}

func TestAScriptThatFailsHalfWayIsPutBack(t *testing.T) {
	onLocal(t, func(t *testing.T, b *bench) {
		b.sh(fixture)
		before := b.tree()
		report := b.apply(b.prepare(b.script("sed -i s/80/81/ app.ini && cp missing other.ini")))
		contains(t, report.Failure, "exited with code 1", "put back")
		equal(t, b.tree(), before)
		equal(t, b.status(report.Entry), fuse.Restored)
	})
}

func TestAPlanLapsesWhenItsFilesChange(t *testing.T) {
	t.Parallel()
	for meanwhile, script := range map[string]string{
		"echo x >>app.ini":   "sed -i s/80/81/ app.ini",
		"chmod 600 app.ini":  "rm app.ini",
		"echo x >>other.ini": "cp other.ini app.ini",
		"touch new":          "echo x >new",
		"touch conf/c":       "rm -r conf",

		"mv conf real; ln -s real conf": "echo x >conf/a",
	} {
		t.Run(meanwhile, func(t *testing.T) {
			machinesFor(script, "conf/a")(t, func(t *testing.T, b *bench) {
				b.sh(fixture)
				plan := b.prepare(b.script(script))
				b.sh(meanwhile)
				before := b.tree()
				if _, err := b.try(plan); !errors.Is(err, fuse.ErrStale) {
					t.Errorf("got %v", err)
				}
				equal(t, b.tree(), before)
			})
		})
	}
}

func TestStepsOfOnePlanMayTouchTheSameFile(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.do(b.write("earlier", "x"))
	for _, plan := range []fuse.Plan{b.prepare(b.script("echo 1 >>f")), b.prepare(b.script("echo 2 >>f"))} {
		_, err := b.fuse.Apply(t.Context(), b.machine, plan, fuse.Run{Owner: "test:1", Group: "g"})
		must(t, err)
	}
	steps, err := b.fuse.Last("test:1")
	must(t, err)
	equal(t, fmt.Sprint(len(steps), " ", steps[0].Summary), "2 echo 2 >>f")
}

func TestNothingRunsIfTheGateObjectsUnderTheLock(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	_, err := b.fuse.Apply(t.Context(), b.machine, b.prepare(b.write("f", "x")), fuse.Run{Rejudge: func() error { return errors.New("no") }})
	equal(t, errors.Is(err, fuse.ErrStale), true)
	equal(t, b.tree(), "")
}

func TestALinkIsNeverFollowed(t *testing.T) {
	onBoth(t, func(t *testing.T, b *bench) {
		b.sh(fixture + "; ln -s conf alias")
		for _, name := range []string{"current", "alias/a"} {
			if content, err := b.machine.ReadFile(t.Context(), b.dir+"/"+name, 100); err == nil {
				t.Errorf("read %q through %s", content, name)
			}
			if _, err := b.fuse.Prepare(t.Context(), b.machine, b.write(name, "x")); err == nil {
				t.Errorf("planned a write through %s", name)
			}
		}
	})
}

func TestWhatCannotBeBackedUpIsSaidAndItsOnlyCopyIsKept(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.sh(fixture + "; head -c 6000000 /dev/zero >big; for i in 1 2 3 4 5; do head -c 5000000 /dev/zero >part$i; done")
	for script, want := range map[string]string{"mv big moved": "larger than 5 MB", "rm part?": "may back up 20 MB"} {
		plan := b.prepare(b.script(script))
		contains(t, card(plan), "No backup of", want)
		equal(t, plan.NoBackup, true)
	}
	for _, script := range []string{"mv big other.ini && false", "mv conf renamed && false"} {
		plan := b.prepare(b.script(script))
		contains(t, plan.Undo, "cannot be undone")
		equal(t, b.apply(plan).Undoable, false)
	}
	equal(t, b.sh("stat -c %s other.ini; cat renamed/sub/b"), "6000000\nb")
}

func TestUndoShowsALaterEditAndSparesLaterFiles(t *testing.T) {
	onLocal(t, func(t *testing.T, b *bench) {
		b.sh(fixture)
		report := b.do(b.script("sed -i s/80/81/ app.ini; mkdir made"))
		equal(t, b.prepareUndo(report.Entry).Overwrites, false)
		b.sh("echo by hand >>app.ini; touch made/later")
		plan := b.prepareUndo(report.Entry)
		equal(t, plan.Overwrites, true)
		contains(t, card(plan), "-by hand", "Edited again since")
		contains(t, receipt(b.apply(plan)), "made stays")
		if _, err := b.try(plan); !errors.Is(err, fuse.ErrStale) {
			t.Errorf("a second run of the undo: %v", err)
		}
	})
}

func TestADiffShowsNoSecretValuesAndHasABound(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.sh("printf 'PORT=80\\nPEPPER=s3same\\ns3samekey==\\n' >.env")
	edit := b.script("sed -i s/=80/=81/ .env")
	cards := card(b.prepare(edit)) + card(b.prepare(b.script("cp .env copy.txt"))) + card(b.prepareUndo(b.do(edit).Entry))
	cards += card(b.prepare(b.script("sed -i 's/PEPPER/SEASONING/; s/==$/= /' .env")))
	contains(t, cards, "+SEASONING=(hidden)", "-PORT=(hidden)\n+PORT=81\n PEPPER=(hidden)\n (hidden)")
	equal(t, strings.Contains(cards, "s3same"), false)

	contains(t, card(b.prepare(b.write("whole", strings.Repeat("a line\n", 10_000)+"the end\n"))), "+the end")
	contains(t, card(b.prepare(b.write("huge", strings.Repeat("a line\n", 200_000)))), "more lines are not shown")
	b.do(b.write("long", strings.Repeat("a line\n", 10_000)))
	long := card(b.prepare(b.script("cp long longer")))
	contains(t, long, "more lines are not shown")
	equal(t, len(long) < 20_000, true)
}
