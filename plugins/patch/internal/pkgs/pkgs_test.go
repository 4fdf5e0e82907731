package pkgs

import (
	"fmt"
	"strings"
	"testing"
)

func spelt(list List) string {
	var parts []string
	for _, p := range list.Packages {
		part := p.Name + " " + p.Version
		if p.Direct {
			part += " direct"
		}
		if p.Binaries != nil {
			part += fmt.Sprint(p.Binaries)
		}
		parts = append(parts, part)
	}
	return fmt.Sprintf("%s; %d unreadable", strings.Join(parts, ", "), list.Unreadable)
}

func TestLockfiles(t *testing.T) {
	for _, c := range []struct {
		file, text, want string
		manager          Manager
	}{
		{"package-lock.json", `{"packages":{"":{"dependencies":{"a":"1.0.0","js-tokens":"[REDACTED: token]"}},"node_modules/a":{"version":"1.0.0"},
			"node_modules/a/node_modules/@s/b":{"version":"2.0.0"},"node_modules/alias":{"name":"real","version":"3.0.0"},"node_modules/own":{"link":true},
			"node_modules/--x; reboot":{"version":"1.0.0"},"packages/own":{"version":"0.0.1"}}}`, "a 1.0.0 direct, @s/b 2.0.0, real 3.0.0; 1 unreadable", Npm},
		{"package-lock.json", `{"dependencies":{"a":{"version":"1.0.0","dependencies":{"b":{"version":"npm:@s/c@2.0.0"}}}}}`, "a 1.0.0, @s/c 2.0.0; 0 unreadable", Npm},
		{"pnpm-lock.yaml", "lockfileVersion: '9.0'\n\npackages:\n\n  '@s/a@1.0.0':\n    resolution: {}\n  b@2.0.0: {}\n\nsnapshots:\n  c@1.0.0: {}\n", "@s/a 1.0.0, b 2.0.0; 0 unreadable", Pnpm},
		{"pnpm-lock.yaml", "lockfileVersion: '6.0'\npackages:\n  /a@1.0.0(b@2.0.0):\n", "a 1.0.0; 0 unreadable", Pnpm},
		{"pnpm-lock.yaml", "lockfileVersion: 5.4\npackages:\n  /@s/a/1.0.0_b@2.0.0:\n", "@s/a 1.0.0; 0 unreadable", Pnpm},
		{"yarn.lock", "# yarn lockfile v1\r\n\r\n\"@s/a@^1\", \"@s/a@^1.1\":\r\n  version \"1.2.0\"\r\n  dependencies:\r\n    version \"^9\"\r\n", "@s/a 1.2.0; 0 unreadable", YarnClassic},
		{"yarn.lock", "__metadata:\n  version: 8\n\n\"a@npm:^1\":\n  version: 1.1.0\n\n\"x@npm:b@^2\":\n  version: 2.0.0\n\n\"own@workspace:.\":\n  version: 0.0.0\n", "a 1.1.0, b 2.0.0; 0 unreadable", Yarn},
		{"requirements.txt", "# c\n-r x.txt\nDjango[argon2] == 4.2.1 ; python_version>'3'\nflask>=2\nx==1.*\n", "Django 4.2.1; 2 unreadable", Pip},
		{"requirements.txt", "a==1.0 \\\n  --hash=sha256:00\n", "a 1.0; 0 unreadable", PipHashed},
		{"Pipfile.lock", `{"_meta":{},"default":{"a":{"version":"==1.0"}},"develop":{"b":{"git":"x"}}}`, "a 1.0; 1 unreadable", Pipenv},
		{"poetry.lock", "[[package]]\nname = \"a\"\nversion = \"1.0\"\nfiles = [\n    {file = \"a\"},\n]\n\n[package.dependencies]\nname = \"*\"\ntoken = [REDACTED: token]\n", "a 1.0; 0 unreadable", Poetry},
		{"uv.lock", "version = 1\n\n[[package]]\nname = \"own\"\nversion = \"0.1\"\nsource = { virtual = \".\" }\n\n[[package]]\nname = \"a\"\nversion = \"1.0\"\nsource = { registry = \"x\" }\n", "a 1.0; 0 unreadable", Uv},
		{"Cargo.lock", "[[package]]\nname = \"own\"\nversion = \"0.1.0\"\n\n[[package]]\nname = \"a\"\nversion = \"1.0.0\"\nsource = \"registry+x\"\n", "a 1.0.0; 0 unreadable", Cargo},
		{"go.mod", "module m\nrequire a.io/a v1.0.0\nrequire (\n\tb.io/b v2.0.0+incompatible // indirect\n\tc.io/c v1.0.0\n)\nreplace a.io/a => d.io/d v1.5.0\nreplace c.io/c => ../c\n", "d.io/d 1.5.0, b.io/b 2.0.0+incompatible; 0 unreadable", GoModules},
		{"composer.lock", `{"packages":[{"name":"v/a","version":"v1.0.0"}],"packages-dev":[{"name":"v/b","version":"dev-main"}]}`, "v/a 1.0.0; 1 unreadable", Composer},
		{"Gemfile.lock", "PATH\n  specs:\n    own (0.1)\n\nGEM\n  specs:\n    a (1.0-x86_64-linux)\n      b (>= 1)\n    a (1.0)\n", "a 1.0; 0 unreadable", Bundler},
	} {
		list, manager, err := ParseLockfile(c.file, c.text)
		if got := spelt(list); err != nil || got != c.want || manager != c.manager {
			t.Errorf("%s: got %q by %s (%v), want %q by %s", c.file, got, manager, err, c.want, c.manager)
		}
	}
	if _, _, err := ParseLockfile("package-lock.json", `{"packages":`); err == nil {
		t.Error("half a lockfile passed")
	}
}

func dpkg(name, source, version, status string) string {
	if source != "" {
		source = "Source: " + source + "\n"
	}
	return fmt.Sprintf("Package: %s\nStatus: %s\n%sVersion: %s\n", name, status, source, version)
}

func TestSystems(t *testing.T) {
	const ok = "install ok installed"
	kernels := dpkg("linux-image-6.1.0-9-amd64", "linux-signed-amd64 (6.1.27+1)", "6.1.27-1", ok) + dpkg("linux-image-6.1.0-18-amd64", "linux-signed-amd64 (6.1.76+1)", "6.1.76-1", ok) +
		dpkg("linux-image-amd64", "linux-signed-amd64 (6.1.76+1)", "6.1.76-1", ok) + dpkg("linux-libc-dev", "linux", "6.1.76-1", ok)
	for _, c := range []struct {
		release, output, want string
		container             bool
	}{
		{"ID=debian\nVERSION_ID=\"12\"", dpkg("libssl3", "openssl", "3.0.1-1", ok) + dpkg("openssl", "", "3.0.1-1", ok) + dpkg("bash", "bash (5.2-2)", "5.2-2+b2", "hold ok installed") +
			dpkg("gone", "", "1", "deinstall ok config-files") + dpkg("a;reboot", "a", "1", ok) + dpkg("sshd-", "a", "1", ok) + dpkg("-o", "a", "1", ok),
			"Debian:12 openssl 3.0.1-1[libssl3 openssl], bash 5.2-2; 3 unreadable", false},
		{"ID=debian\nVERSION_ID=12", kernels, "Debian:12 linux 6.1.76-1[linux-image-amd64 linux-libc-dev]; 0 unreadable", false},
		{"ID=debian\nVERSION_ID=12", kernels, "Debian:12 ; 0 unreadable", true},
		{"ID=ubuntu\nVERSION_ID=22.04", dpkg("linux-image-5.15.0-91-aws", "linux-signed-aws", "5.15.0-91.101", ok) + dpkg("linux-aws", "linux-meta-aws", "5.15.0.91.88", ok),
			"Ubuntu:22.04:LTS linux-aws 5.15.0-91.101[linux-aws]; 0 unreadable", false},
		{"ID=alpine\nVERSION_ID=3.20.3", "P:libssl3\nV:3.3.2-r0\no:openssl\n", "Alpine:v3.20 openssl 3.3.2-r0[libssl3]; 0 unreadable", true},
		{"ID=\"rocky\"\nVERSION_ID=\"9.4\"", "P:xz-libs\nV:0:5.2-8.el9\no:xz-5.2-8.el9.src.rpm\n", "Rocky Linux:9 xz 0:5.2-8.el9[xz-libs]; 0 unreadable", false},
		{"ID=almalinux\nVERSION_ID=9.4", "P:xz-libs\nV:0:5.2-8.el9\no:xz-5.2-8.el9.src.rpm\n", "AlmaLinux:9 xz-libs 0:5.2-8.el9[xz-libs]; 0 unreadable", false},
	} {
		system, err := Identify(c.release)
		if got := string(system.Ecosystem) + " " + spelt(system.Parse(c.output, c.container)); err != nil || got != c.want {
			t.Errorf("got %q (%v), want %q", got, err, c.want)
		}
	}
	for _, release := range []string{"", "ID=arch", "ID=debian", "ID=debian\nVERSION_ID=9", "ID=fedora\nVERSION_ID=41"} {
		if system, err := Identify(release); err == nil {
			t.Errorf("%q counts as %s", release, system.Ecosystem)
		}
	}
}

func TestVersionsAscend(t *testing.T) {
	for ecosystem, ascending := range map[Ecosystem]string{
		"Debian:12": "1.0~rc1-1 1.0-1 1.0-1+deb12u2 1.0-1+deb12u10 1:0.1-1", "Alpine:v3.20": "1.0_rc1-r0 1.0-r2 1.0-r10 1.0_p1-r0",
		"Rocky Linux:9": "0:1.0-9.el9 0:1.0-10.el9 1:0.9-1.el9", NPM: "1.0.0-beta.2 1.0.0 1.9.0 1.10.0",
		PyPI: "1.0.dev1 1.0a1 1.0rc1 1.0 1.0.post1 1.0.1 1.10", RubyGems: "7.0.0.rc1 7.0.0 7.0.0.1 7.0.10",
	} {
		versions := strings.Fields(ascending)
		for i, low := range versions {
			for _, high := range versions[i+1:] {
				if ecosystem.Compare(low, high) >= 0 || ecosystem.Compare(high, low) <= 0 || ecosystem.Compare(low, low) != 0 {
					t.Errorf("%s: %s is not below %s", ecosystem, low, high)
				}
			}
		}
	}
}

func FuzzOnlyPlainNamesComeOut(f *testing.F) {
	f.Add("packages:\n  a@1.0.0:\nGEM\n    a (1)\nrequire a v1\n[[package]]\nname = \"a\"\nversion = \"1\"\na==1\na@1:\n  version \"1\"\nP:a\nV:1\n")
	f.Fuzz(func(t *testing.T, text string) {
		lists := []List{System{"Debian:12", Apt}.Parse(text, false), System{"Rocky Linux:9", Dnf}.Parse(text, false)}
		for _, name := range LockfileNames() {
			list, _, _ := ParseLockfile(name, text)
			lists = append(lists, list)
		}
		for _, list := range lists {
			for _, p := range list.Packages {
				for _, word := range append(p.Binaries, p.Name, p.Version) {
					if word == "" || word[0] == '-' || strings.ContainsAny(word, " \n;&|$`'\"\\*") {
						t.Errorf("%q came out", word)
					}
				}
			}
		}
	})
}
