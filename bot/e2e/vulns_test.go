package e2e

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/plugins/patch/patchtest"
)

// Only /vulns runs here, and it only reads. What changes packages is tested in the lab.

func TestPackagesNamedLikeSecretsSurviveRedaction(t *testing.T) {
	t.Parallel()
	const credential = "s3cr3t-registry-pass"
	const source = "https://ci:" + credential + "@registry.test/a"
	table := "[[package]]\nname = \"NAME\"\nversion = \"1.2.3\"\nsource = \"registry+" + source + "\"\n\n[package.dependencies]\nNAME = \">=1.0\"\n\n"
	lockfiles := map[string][3]string{
		"package-lock.json": {`{"packages": {`, `"node_modules/NAME": {"version": "1.2.3", "resolved": "` + source + `", "dependencies": {"NAME": "^1.0.0"}},` + "\n", `"": {}}}`},
		"pnpm-lock.yaml":    {"lockfileVersion: '9.0'\npackages:\n", "  NAME@1.2.3:\n    peerDependencies:\n      NAME: ^1.0.0\n\n"},
		"yarn.lock":         {"", "NAME@^1.0.0:\n  version \"1.2.3\"\n  resolved \"" + source + "\"\n  dependencies:\n    NAME \"^1.0.0\"\n\n"},
		"berry/yarn.lock":   {"__metadata:\n  version: 8\n\n", "\"NAME@npm:^1.0.0\":\n  version: 1.2.3\n\n"},
		"requirements.txt":  {"--index-url " + source + "\n", "NAME==1.2.3\n"},
		"Pipfile.lock":      {`{"default": {`, "\"NAME\": {\n  \"hashes\": [\"sha256:00\"],\n  \"version\": \"==1.2.3\"\n},\n", `"z": {"version": "==1"}}}`},
		"poetry.lock":       {"", table}, "uv.lock": {"", table}, "Cargo.lock": {"", table},
		"go.mod":        {"module m\nrequire (\n", "\texample.test/NAME v1.2.3\n", ")\n"},
		"composer.lock": {`{"packages": [`, `{"name": "v/NAME", "version": "v1.2.3", "require": {"v/NAME": "^1.0"}},` + "\n", `{"name": "v/z", "version": "1"}]}`},
		"Gemfile.lock":  {"GEM\n  remote: " + source + "\n  specs:\n", "    NAME (1.2.3)\n      NAME (>= 1)\n"},
	}
	feeds := patchtest.New()
	service := httptest.NewServer(feeds)
	t.Cleanup(service.Close)
	p := harness.New(t, harness.Options{NoModel: true})
	names := []string{"js-tokens", "password", "passwd", "secret", "api-key", "auth-token", "private-key", "credentials", "bearer", "mysql"}
	var all []string
	for file, parts := range lockfiles {
		text, prefix := parts[0], strings.NewReplacer(".", "", "/", "", "-", "").Replace(strings.ToLower(file))+"-"
		for _, name := range names {
			text += strings.ReplaceAll(parts[1], "NAME", name) + strings.ReplaceAll(parts[1], "NAME", prefix+name)
			all = append(all, prefix+name+`",`)
		}
		p.Write("apps/"+file, text+parts[2])
	}
	p.Configure(patchtest.Config(service.URL) + fmt.Sprintf("interval = \"off\"\napp_dirs = [%q]", p.Home+"/apps"))
	p.Serve()

	p.Viewer.Send("/vulns apps")
	answer := p.Viewer.Wait("Scanned").Text
	harness.Contains(t, answer, fmt.Sprintf("Nothing to fix in %d packages", 2*len(all)+2))
	sent := strings.Join(feeds.Requests(), "\n")
	harness.Contains(t, sent, all...)
	harness.Lacks(t, sent, credential, "REDACTED", p.Home)
	p.Viewer.Send("/vulns images")
	p.Viewer.Wait("Unknown", "Images were not scanned.", "Docker")

	databases := "Package: passwd\nStatus: install ok installed\nSource: secret (1:4.13-1)\nVersion: 1:4.13+dfsg1-1+b1\n" +
		"P:passwd\nV:0:0.80-12.el9\no:passwd-0.80-12.el9.src.rpm\nP:libsecret\nV:0.21.4-r0\no:libsecret\nP:p11-kit-token\nV:1-r0\n"
	if redacted, _, err := p.Run(databases, "redact"); redacted != databases {
		t.Errorf("redaction left %q (%v)", redacted, err)
	}
}
