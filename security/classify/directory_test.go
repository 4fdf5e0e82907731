package classify_test

import (
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/pipe-chatops/pipe/security/classify"
)

func workshopFacts() classify.Facts {
	link := func(target string) *fstest.MapFile {
		return &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte(target)}
	}
	return classify.Facts{
		Workshop: "/root/work", Protected: []string{"/root/work/precious"}, Pipe: classify.Self{Private: []string{"/data/bot/state"}},
		Files: fstest.MapFS{
			"root/work/app/src/main.go": {}, "srv/shop/package.json": {}, "etc/hosts": {},
			"root/work/out": link("/srv/shop"), "root/work/sys": link("/etc"), "root/work/loop": link("loop"), "srv/in": link("/root/work/app"),
		},
	}
}

func TestOnlyAProjectInTheWorkshopIsHandedOverUnasked(t *testing.T) {
	t.Parallel()
	for verdict, dirs := range map[classify.Verdict][]string{
		classify.Routine: {"/root/work/app", "/root/work/new", "~/work/app/"},
		classify.Confirm: {
			"/root/work", "/root/work/app/src", "/root/work/out", "/root/work/precious", "/root/work-2/app", "/srv/in",
			"/srv/shop", "/var/www/shop", "/home/me/shop", "/opt/shop", "/usr/src/app",
		},
		classify.Forbidden: {
			"", "/", "/etc", "/etc/nginx", "/root", "/root/work/..", "/root/work/sys", "/root/work/loop", "/root/.ssh", "/home", "/home/me", "/usr", "/usr/lib", "/var", "/var/lib",
			"/var/lib/docker", "/var/lib/mysql", "/run", "/run/user", "/proc/1", "/dev", "/boot", "/var/lib/pipe", "/var/lib/pipe/journal", "/data", "/data/bot/state",
		},
	} {
		for _, dir := range dirs {
			if got := classify.Directory(dir, workshopFacts()); got.Verdict != verdict {
				t.Errorf("%q is %s (%s), want %s", dir, got.Verdict, got.Sentence, verdict)
			}
		}
	}
}

func TestAWorkshopWithoutAutonomyAsks(t *testing.T) {
	t.Parallel()
	for asks, want := range map[bool]classify.Verdict{false: classify.Routine, true: classify.Confirm} {
		facts := workshopFacts()
		facts.WorkshopAsks = asks
		for _, got := range []classify.Result{classify.Directory("/root/work/app", facts), classify.WriteFile("/root/work/app/run.sh", "true", facts)} {
			if got.Verdict != want {
				t.Errorf("with WorkshopAsks %t: %s (%s)", asks, got.Verdict, got.Sentence)
			}
		}
	}
}

func TestGitChangesInTheWorkshopAskBecauseOfHooks(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]classify.Verdict{
		"git -C /root/work/app pull": classify.Confirm, "cd /srv/in && git commit -am x": classify.Confirm, "git -C /srv/shop pull": classify.Routine,
	} {
		if got := classify.Command(command, workshopFacts()); got.Verdict != want {
			t.Errorf("%s is %s, want %s", command, got.Verdict, want)
		}
	}
}
