package classify

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestOperatorRules(t *testing.T) {
	const script = "#!/bin/sh\necho ok\n"
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(script)))
	facts := server(map[string]string{"/opt/check": script, "/opt/edited": script + "id\n", "/srv/work/check": "-> /opt/check", "/tmp/check": script})
	facts.Protected = []string{"db"}
	facts.Rules = []Rule{
		{Prefix: "shopctl status", Verdict: Safe},
		{Prefix: "shopctl 'flush cache'", Verdict: Routine},
		{Prefix: "shopctl status --deep", Verdict: Confirm},
		{Prefix: "docker stop", Verdict: Routine},
		{Prefix: "rm", Verdict: Routine},
		{Prefix: "cat", Verdict: Safe},
		{Prefix: "systemctl restart api", Verdict: Confirm},
		{Prefix: "terraform destroy", Verdict: Forbidden},
		{Script: "/opt/check", SHA256: sum, Verdict: Safe},
		{Script: "/opt/edited", SHA256: sum, Verdict: Safe},
		{Script: "/opt/wipe", Verdict: Forbidden},
		{Prefix: "invalid | rule", Verdict: Safe},
	}
	for _, e := range []example{
		{"safe", "sudo shopctl status web | head"}, {"safe", "/usr/bin/shopctl status"}, {"routine", `shopctl "flush cache"`},
		{"confirm", "shopctl statusx"}, {"confirm", "shopctl -f status"}, {"confirm", "./shopctl status"}, {"confirm", "shopctl status; shopctl drop"},
		{"confirm rule", "shopctl status web --deep"}, {"confirm dynamic", "shopctl status $(id)"}, {"confirm startup", "shopctl status > /etc/cron.d/a"},
		{"confirm secret", "shopctl status --file=/etc/shadow"}, {"confirm secret", "cat .env"}, {"forbidden", "rm -rf /"},
		{"routine", "docker stop web"}, {"confirm protected", "docker stop db"}, {"confirm pipe", "docker stop pipe"}, {"confirm pipe", "rm /etc/pipe/a"},
		{"confirm rule", "sh -c 'systemctl --no-block restart web api'"}, {"routine", "systemctl restart web"},
		{"forbidden", "sudo /opt/bin/terraform -chdir=a destroy"}, {"forbidden", "docker exec a terraform destroy"}, {"forbidden", "sh /opt/wipe"},
		{"safe", "/opt/check -v"}, {"safe", "./check"}, {"safe", "bash /opt/check"},
		{"confirm code", "/opt/edited"}, {"confirm code", "/tmp/check"}, {"confirm code", "echo id >> /opt/check; /opt/check"}, {"confirm", "invalid"},
	} {
		e.check(t, facts)
	}
	if got := Command("docker stop web", facts).Effects.Containers; len(got) != 1 {
		t.Errorf("a routine rule lost the effects: %v", got)
	}
}

func TestRuleValidation(t *testing.T) {
	for want, r := range map[string]Rule{
		"set verdict":   {Prefix: "a"},
		"either":        {Prefix: "a", Script: "/a", Verdict: Safe},
		"absolute":      {Script: "a.sh", Verdict: Safe},
		"sha256sum /a":  {Script: "/a", SHA256: "abc", Verdict: Routine},
		"goes with":     {Prefix: "a", SHA256: "abc", Verdict: Safe},
		"plain words":   {Prefix: "a $HOME/* > b", Verdict: Safe},
		"relative path": {Prefix: "./a", Verdict: Safe},
	} {
		if err := r.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: want an error with %q, got %v", r, want, err)
		}
	}
}

func TestProtectedNamesAlwaysAsk(t *testing.T) {
	facts := server(map[string]string{
		"/srv/work/link": "-> /srv/data", "/srv/data/": "",
		"/srv/shop/compose.yml": "services:\n  web:\n    image: a\n  store:\n    container_name: 'billing-db'\n",
	})
	facts.Protected = []string{"postgresql", "billing-*", "/srv/data"}
	for _, command := range []string{
		"systemctl restart postgresql.service", "systemctl reload postgresql@16-main", "service postgresql start", "systemctl restart 'postg*'",
		"apt-get install --only-upgrade curl postgresql-16", "apt-get install postgresql:amd64=16.1", "dnf remove billing-api", "apt-get -y upgrade",
		"docker restart billing-db", "docker restart 3f2a91", "docker rm $(docker ps -q)", "docker exec billing-db touch a",
		"cd /srv/shop && docker compose down", "docker compose -p billing restart db", "kubectl rollout restart deploy/billing-api",
		"apt-get install postgresql", "pkill postgresql", "echo a > link/f", "chown -R app /srv", "rm -r /srv", "rsync a /srv/data/", "cd /srv/data && make",
		"git -C /srv/data pull", "find /srv -name a -delete",
	} {
		example{"confirm protected", command}.check(t, facts)
	}
	for _, e := range []example{
		{"safe", "systemctl status postgresql; docker logs billing-db; cat /srv/data/f"},
		{"routine", "apt-get update && apt-get install -y curl libpostgresql-jdbc-java"},
		{"routine", "systemctl restart nginx; touch /srv/database; cd /srv/shop && docker compose restart web"},
	} {
		e.check(t, facts)
	}
}

func TestPipesOwnPlacesAreConfigurable(t *testing.T) {
	facts := server(nil)
	facts.Pipe = Self{Private: []string{"/opt/bot/state"}, Installed: []string{"/opt/bot/run"}, Names: []string{"opsbot", "4711"}}
	for _, command := range []string{"cat /opt/bot/state/a", "grep -r a /opt/bot", "cp a /opt/bot/run", "chown -R a /opt", "systemctl restart opsbot", "kill 4711"} {
		example{"confirm pipe", command}.check(t, facts)
	}
	example{"safe", "ls /opt/bot/state; sha256sum /opt/bot/run"}.check(t, facts)
}

func TestFactsSurviveJSON(t *testing.T) {
	sent := Facts{Dir: "/a", Root: "/hostfs", Pipe: Self{Names: []string{"a"}}, Rules: []Rule{{Prefix: "a", Verdict: Routine}}, Domains: []string{"a.example"}}
	data, err := json.Marshal(sent)
	must(t, err)
	var received Facts
	must(t, json.Unmarshal(data, &received))
	if diff := cmp.Diff(sent, received); diff != "" {
		t.Error(diff)
	}
}
