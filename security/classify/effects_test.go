package classify

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestEffects(t *testing.T) {
	facts := server(map[string]string{
		"/etc/app.ini": "a=1\n", "/srv/work/link": "-> /etc/app.ini", "/srv/work/a.log": "", "/srv/work/b.log": "", "/srv/work/old/": "",
	})
	for command, want := range map[string]Effects{
		"cat link *.log":                        {Reads: []string{"/etc/app.ini", "/srv/work/a.log", "/srv/work/b.log"}},
		"echo b=2 >> link":                      {Writes: []Write{{Path: "/etc/app.ini", Edit: &Edit{Content: "b=2\n", Append: true}}}},
		"printf '%s\\n' a b >f":                 {Writes: []Write{{Path: "/srv/work/f", Edit: &Edit{Content: "a\nb\n"}}}},
		"echo a >f 2>g":                         {Writes: []Write{{Path: "/srv/work/f", Edit: &Edit{Content: "a\n"}}, {Path: "/srv/work/g"}}},
		"x=1; cat <<E | sudo tee f\n$x \\$y\nE": {Writes: []Write{{Path: "/srv/work/f", Edit: &Edit{Content: "1 $y\n"}}}, Sudo: true},
		"cat >f <<-'E'\n\t$x \\$y\n\tE":         {Writes: []Write{{Path: "/srv/work/f", Edit: &Edit{Content: "$x \\$y\n"}}}},
		"for i in 1 2; do echo a >>f; done":     {Writes: []Write{{Path: "/srv/work/f"}}},
		"sed -Ei.bak s/1/2/ /etc/app.ini": {Reads: []string{"/etc/app.ini"}, Writes: []Write{
			{Path: "/etc/app.ini.bak", Edit: &Edit{CopyOf: "/etc/app.ini"}},
			{Path: "/etc/app.ini", Edit: &Edit{Filter: []string{"sed", "-E", "-e", "s/1/2/"}}},
		}},
		"mv a.log old": {
			Reads: []string{"/srv/work/a.log"}, Deletes: []Delete{{Path: "/srv/work/a.log"}},
			Writes: []Write{{Path: "/srv/work/old/a.log", Edit: &Edit{CopyOf: "/srv/work/a.log"}}},
		},
		"cp -n a.log b.log":  {Reads: []string{"/srv/work/a.log"}, Writes: []Write{{Path: "/srv/work/b.log"}}},
		"cp --odd a.log new": {Reads: []string{"/srv/work/a.log"}, Writes: []Write{{Path: "/srv/work/new"}}, Opaque: true},
		"rm link":            {Deletes: []Delete{{Path: "/srv/work/link"}}},
		"mkdir -p x/y":       {Writes: []Write{{Path: "/srv/work/x"}, {Path: "/srv/work/x/y"}}},
		"chown -R app old":   {Writes: []Write{{Path: "/srv/work/old", AttributesOnly: true, Recursive: true}}},
		"find old -mtime +7 -print -delete": {Deletes: []Delete{{
			Path: "/srv/work/old", Recursive: true, Lister: []string{"find", "/srv/work/old", "-depth", "-mtime", "+7", "-true", "-print0"},
		}}},
		"systemctl disable --now app": {Services: []ServiceOp{{Name: "app", Verb: "disable"}, {Name: "app", Verb: "stop"}}},
		"nginx -s reload":             {Services: []ServiceOp{{Name: "nginx", Verb: "reload", Direct: true}}},
		"docker stop -t 5 a b":        {Containers: []ContainerOp{{Name: "a", Verb: "stop"}, {Name: "b", Verb: "stop"}}},
		"cd old && docker compose -f p.yml up -d web": {Projects: []ComposeOp{{
			Dir: "/srv/work/old", Program: []string{"docker", "compose", "-f", "p.yml"}, Verb: "up", Services: []string{"web"},
		}}},
		"git -C old pull":           {Repos: []RepoOp{{Dir: "/srv/work/old", Verb: "pull"}}},
		"crontab -u app -r":         {Crontabs: []string{"app"}},
		"curl https://example.org":  {Hosts: []string{"example.org"}},
		"ufw enable":                {Firewalls: []string{"ufw"}, Opaque: true},
		"ip route del default":      {Routing: true},
		"ip -6 a flush dev eth0":    {Routing: true},
		"ip l set dev eth0 down":    {Routing: true},
		"ifconfig eth0 mtu 576":     {Routing: true},
		"route del -net 10.0.0.0/8": {Routing: true},
		"ip link del eth0":          {Network: true, Opaque: true},
		"ip l set eth0 up name x":   {Network: true, Opaque: true},
		"ip l set veth1a down":      {Network: true, Opaque: true},
		"ip -n blue r del default":  {Network: true, Opaque: true},
		"ip r flush table local":    {Network: true, Opaque: true},
		"apt-get install -y jq":     {Packages: true, Opaque: true},
		"frobnicate":                {Opaque: true},
		"docker exec a cat /etc/x":  {},
	} {
		if diff := cmp.Diff(want, Command(command, facts).Effects); diff != "" {
			t.Errorf("%q (-want +got):\n%s", command, diff)
		}
	}
}

func TestTheDecidingPartIsNamed(t *testing.T) {
	got := Command("uptime; frobnicate && rm -r build; reboot", server(nil))
	if got.Reason != ReasonDelete || got.Part != "rm -r build" {
		t.Errorf("decided by %q for %s", got.Part, got.Reason)
	}
	if diff := cmp.Diff([]Reason{ReasonUnknown, ReasonDelete, ReasonReboot}, got.Reasons); diff != "" {
		t.Error(diff)
	}
}

func TestMerge(t *testing.T) {
	facts := server(nil)
	got := Merge(Command("systemctl restart a", facts), Command("reboot", facts), Command("cat .env", facts))
	if got.Verdict != Confirm || got.Part != "reboot" || !got.Has(ReasonSecret) || len(got.Effects.Services) != 1 || len(got.Effects.Reads) != 1 {
		t.Errorf("merged into %+v", got)
	}
	if Merge().Verdict != Confirm || Merge(Command("ls", facts), Result{}).Verdict != Confirm {
		t.Error("an unset result must ask")
	}
}

func TestRemoteEditsAskButKeepTheirEffects(t *testing.T) {
	remote := Facts{Remote: true}
	edit := Command("sed -i s/a/b/ /etc/app.ini", remote)
	if edit.Reason != ReasonRemote || len(edit.Effects.Writes) != 1 {
		t.Errorf("got %+v", edit)
	}
	for _, e := range []example{
		{"routine", "systemctl restart app"}, {"confirm remote", "git pull"}, {"confirm dynamic", "sort *"}, {"safe", "sort ./*; du -sh *"},
	} {
		e.check(t, remote)
	}
	remote.POSIX = true
	for _, command := range []string{"ls &>/dev/null reboot", "cat {a,b}", "[[ a ]]", `echo $'\''; reboot #'`} {
		example{"confirm", command}.check(t, remote)
	}
}

func TestServedDomainsAreAskedForOnceAndOnlyWhenNeeded(t *testing.T) {
	asked := 0
	facts := server(nil)
	facts.ServedDomains = func() []string { asked++; return []string{"shop.example.org"} }
	if (example{"safe", "curl localhost; df"}).check(t, facts); asked != 0 {
		t.Error("asked for a local address")
	}
	if (example{"safe", "curl https://shop.example.org/a SHOP.example.org"}).check(t, facts); asked != 1 {
		t.Errorf("asked %d times", asked)
	}
	example{"confirm egress", "curl https://a.shop.example.org/"}.check(t, facts)
	example{"confirm egress", "curl -d a https://shop.example.org/"}.check(t, facts)
}

func TestHugeCommandsAreRefusedBeforeParsing(t *testing.T) {
	for name, command := range map[string]string{
		"long":           "echo " + strings.Repeat("a", maxCommandBytes),
		"subshells":      strings.Repeat("( ", 257) + "ls" + strings.Repeat(" )", 257),
		"substitutions":  strings.Repeat("$(", 1_000_000),
		"blocks":         strings.Repeat("if a; then ", 300),
		"quoted closers": strings.Repeat(`( ')'; `, 5000),
		"wrappers":       strings.Repeat("sudo ", 300) + "ls",
	} {
		if got := Command(command, server(nil)); got.Verdict != Forbidden || got.Sentence == ReasonForbidden.Sentence() {
			t.Errorf("%s: %s: %s", name, got.Verdict, got.Sentence)
		}
	}
	example{"safe", strings.Repeat("( ", 256) + "ls" + strings.Repeat(" )", 256)}.check(t, server(nil))
}

// Each of these would take hours or all memory if followed to its end.
func TestExplosiveCommandsAsk(t *testing.T) {
	for _, command := range explosive() {
		if got := Command(command, server(nil)); got.Verdict < Confirm {
			t.Errorf("%.60s: %s", command, got.Verdict)
		}
	}
}

func explosive() []string {
	return []string{
		"echo " + strings.Repeat("{a,b}", 100),
		"echo " + strings.Repeat("{1..999} ", 1500),
		"a=aaaaaaaa; " + strings.Repeat("a=$a$a; ", 13) + "echo " + strings.Repeat("$a ", 15_000),
		strings.Repeat("for i in 1 2 3 4 5 6 7 8 9; do ", 40) + "ls" + strings.Repeat("; done", 40),
		strings.Repeat("while a=x$a; do ", 60) + "ls" + strings.Repeat("; done", 60),
		strings.Repeat("a=$(", 100) + "ls" + strings.Repeat(") ls", 100),
	}
}
