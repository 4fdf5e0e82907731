package classify

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const vhost = "server {\n  listen 80;\n  root /var/www/shop;\n  # alias /etc/;\n  autoindex off;\n  location /a { proxy_pass http://127.0.0.1:8001; }\n}\n"

func furnished() Facts {
	facts := server(map[string]string{
		"/etc/shadow": "", "/etc/passwd": "", "/etc/cron.d/": "", "/etc/app.ini": "", "/etc/ssh/moduli": "", "/root/.ssh/id_rsa": "",
		"/etc/nginx/sites-available/shop": vhost, "/etc/nginx/sites-enabled/shop": "-> ../sites-available/shop",
		"/srv/work/hashes": "-> ../../etc/shadow", "/srv/work/users": "-> /etc/passwd", "/srv/work/jobs": "-> /etc/cron.d",
		"/srv/work/dangling": "-> /etc/sudoers.d/new", "/srv/work/loop": "-> loop", "/srv/work/app": "-> /etc/app.ini",
		"/srv/work/above": "-> ../../../../../etc", "/srv/work/process": "-> /proc/1/root",
		"/srv/work/big.log": strings.Repeat("x", maxBackupBytes+1), "/srv/work/main": "",
		"/srv/odd/-delete": "", "/srv/odd/-ofile": "", "/srv/app/.env": "", "/srv/app/prod.yml": "services:\n  db:\n    image: postgres\n",
		"/root/shop/site/out": "-> /etc/app.ini", "/root/shop/site/rc": "-> /root/.bashrc",
	})
	facts.Workshop = "/root/shop"
	return facts
}

func TestCommandsAreJudgedByWhatIsOnDisk(t *testing.T) {
	facts := furnished()
	for _, e := range []example{
		{"confirm secret", "cat hashes"}, {"confirm secret", "cat h*"}, {"confirm secret", "cat jobs/../shadow"},
		{"confirm secret", "cat above/shadow"}, {"confirm secret", "cat process/etc/hosts"}, {"confirm secret", "cd above && grep -r x ."},
		{"confirm secret", "grep -r = /srv/app"}, {"confirm secret", "find /srv/app -type f -exec cat {} +"}, {"safe", "grep -rn listen /srv/app"},
		{"confirm secret", "cat /etc/ssh/*"}, {"safe", "ls -l hashes; cat app"}, {"routine", "echo a > app"}, {"routine", "rm main"},
		{"forbidden", "echo a >> users"}, {"confirm startup", "cp main jobs"}, {"confirm access", "echo a > dangling"},
		{"confirm dynamic", "echo a > loop"}, {"confirm dynamic", "cd jobs/.. && cat shadow"},
		{"confirm delete", "rm big.log"}, {"confirm delete", ": > big.log"}, {"routine", "echo a >> big.log"},
		{"confirm delete", "mv /srv/odd /srv/even"}, {"confirm delete", "git checkout main"},
		{"confirm delete", "cd /srv/odd && find *"}, {"confirm", "cd /srv/odd && sort *"}, {"safe", "cd /srv/odd && sort ./*"},
		{"confirm code", "sed -i s/postgres/other/ /srv/app/prod.yml"}, {"confirm code", "cd /root/shop/site && docker compose up -d"},
		{"routine", "sed -i s/8001/8000/ /etc/nginx/sites-enabled/shop"},
		{"routine", "sed -i 's/^ *root/#&/' /etc/nginx/sites-available/shop"},
		{"confirm expose", "sed -i s/shop/../ /etc/nginx/sites-available/shop"},
		{"confirm expose", "sed -i 's/# //' /etc/nginx/sites-enabled/shop"},
		{"confirm expose", "sed -i s/off/on/ /etc/nginx/sites-available/shop"},
		{"confirm expose", `sed -i -e 's/listen/xoot/' -e 's/x\(oot\)/r\1/' /etc/nginx/sites-available/shop`},
	} {
		e.check(t, facts)
	}
}

func TestReadFile(t *testing.T) {
	for file, want := range map[string]string{
		"app": "safe", "/etc/passwd": "safe", "/srv/app/.env": "confirm secret", "/etc/pipe/config.toml": "confirm pipe",
		"hashes": "forbidden", "jobs/../shadow": "forbidden", "~/.ssh/id_rsa": "forbidden", "/home/a/.ssh/config": "forbidden",
		"/proc/cpuinfo": "forbidden", "/boot/config": "forbidden", "/dev/zero": "forbidden", "/usr/bin/ls": "forbidden", "process/etc/hosts": "forbidden",
		"/var/spool/cron/root": "forbidden", "/etc/ssh/ssh_host_rsa_key": "forbidden", "/etc/ssh/ssh_host_rsa_key.pub": "safe", "": "forbidden", "a\x00b": "forbidden",
	} {
		checkResult(t, file, ReadFile(file, furnished()), want)
	}
	if got := ReadFile("app", furnished()).Effects.Reads; len(got) != 1 || got[0] != "/etc/app.ini" {
		t.Errorf("resolved to %q", got)
	}
}

func TestWriteFile(t *testing.T) {
	const site = "/etc/nginx/sites-enabled/shop"
	for _, c := range []struct{ file, content, want string }{
		{"app", "a=1", "routine"},
		{"app", "a=[REDACTED: key]", "forbidden"},
		{"users", "", "forbidden"},
		{"/boot/x", "", "forbidden"},
		{"jobs/x", "", "confirm startup"},
		{"run", "#!/bin/sh", "confirm code"},
		{"compose.yml", "privileged: true", "confirm container"},
		{"/var/www/a.html", "", "confirm public"},
		{"/etc/pipe/config.toml", "", "confirm pipe"},
		{site, strings.Replace(vhost, "8001", "8000", 1), "routine"},
		{site, strings.Replace(vhost, "/var/www/shop", "/", 1), "confirm expose"},
		{site, vhost + vhost, "confirm expose"},
		{"/root/shop/site/public/app.js", "#!/usr/bin/node", "routine"},
		{"/root/shop/site/a", "[REDACTED: key]", "forbidden"},
		{"/root/shop/site/.git/hooks/post-merge", "", "confirm startup"},
		{"/root/shop/site/rc", "", "confirm startup"},
		{"/root/shop/site/out", "#!/bin/sh", "confirm code"},
		{"/root/shop/../a.sh", "", "confirm code"},
	} {
		checkResult(t, c.file, WriteFile(c.file, c.content, furnished()), c.want)
	}
}

func TestAHostsSymlinksStayWithinItsRoot(t *testing.T) {
	root := t.TempDir()
	must(t, os.MkdirAll(filepath.Join(root, "etc"), 0o755))
	must(t, os.WriteFile(filepath.Join(root, "etc/real.ini"), nil, 0o644))
	must(t, os.Symlink("/../../etc/real.ini", filepath.Join(root, "etc/app.ini")))
	for _, file := range []string{"/etc/app.ini", root + "/etc/app.ini"} {
		if got := ReadFile(file, Facts{Root: root}); got.Verdict != Safe || got.Effects.Reads[0] != "/etc/real.ini" {
			t.Errorf("%s: %+v", file, got)
		}
	}
	must(t, os.Link(filepath.Join(root, "etc/real.ini"), filepath.Join(root, "twin")))
	example{"confirm dynamic", "echo a > /twin"}.check(t, Facts{Root: root})
	must(t, os.WriteFile(filepath.Join(root, "job"), nil, 0o755))
	example{"confirm code", "echo a > /job"}.check(t, Facts{Root: root})
	must(t, os.WriteFile(filepath.Join(root, "etc/hosts"), []byte("::1 localhost\n"), 0o755))
	example{"routine", "echo a >> /etc/hosts"}.check(t, Facts{Root: root})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
