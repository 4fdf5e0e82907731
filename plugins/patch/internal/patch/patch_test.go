package patch_test

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/plugins/patch/patchtest"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

func vulnerableHost(t *testing.T) *rig {
	return newRig(t, debianFlaw(1, "ssl", "1-2", patchtest.Critical, false))
}

func TestAPatchUpgradesOnlyWhatIsVulnerableAndScansAgain(t *testing.T) {
	r := vulnerableHost(t)
	r.Queries["targets"], r.reads["@web id -u"] = `[{"name":"web","kind":"ssh"},{"name":"prod","kind":"kubernetes"}]`, "1000\n"
	r.Queries["reboot"] = `{"since":"2026-03-01T12:00:00Z"}`
	r.change = func(string) sdk.Result {
		r.reads[hostPackages] = status("1-2", "ssl", "zip")
		return sdk.Result{}
	}
	expect(t, r.say("patch —dry-run"), "Dry run", "this server: upgrade libssl", "target web: upgrade libssl")
	expect(t, r.changed(), "!apt-get")

	r.NeedsApproval = func(plan sdk.Plan) bool { return plan.Title != "" }
	expect(t, r.Tool("security_patch", `{"operation":"patch"}`).Approve().Text, "Before: 2 vulnerabilities", "Nothing to fix in 4 packages", "A reboot is due")
	expect(t, r.changed(), "@host env", "--no-remove --only-upgrade install libssl\n", "@web sudo -n env", "install libssl\n", "docker image prune", "!libzip", "!@prod")
}

func TestWhatDidNotHelpPausesForADay(t *testing.T) {
	r := vulnerableHost(t)
	expect(t, r.say("patch"), "Did not help", "Now: 1 vulnerability")
	expect(t, r.say("patch"), "Nothing was changed", "did not help within the last day")
	expect(t, r.say("patch --again"), "Patch finished")
	r.now = r.now.Add(25 * time.Hour)
	r.change = func(string) sdk.Result { return sdk.Result{Failure: "It exited with code 100."} }
	expect(t, r.say("patch server"), "Patch stopped", "Failed: this server", "code 100", "Not run: clean up")
}

func TestBadRequestsChangeNothing(t *testing.T) {
	r := vulnerableHost(t)
	expect(t, r.say("patch --dryrun"), "not understood")
	expect(t, r.say("patch server apps"), "not understood")
	expect(t, r.say("patch sever"), `"sever" is not server`)
	expect(t, r.say("cleanup web"), "takes no scope")
	for want, caller := range map[string]sdk.Caller{"Only an admin": {}, "observe mode": {Admin: true, Observe: true}} {
		r.Caller = caller
		for _, operation := range []string{"patch", "cleanup"} {
			expect(t, r.Tool("security_patch", `{"operation":"`+operation+`"}`).Err.Error(), want)
		}
	}
	expect(t, r.changed(), "!@")
}

func TestLockfilesAreBumpedWithinTheirLine(t *testing.T) {
	flaw := func(name, fixed string) patchtest.Flaw {
		return patchtest.Flaw{ID: "GHSA-" + name, Ecosystem: "npm", Package: name, Version: "1.0.0", Fixed: fixed}
	}
	r := newRig(t, flaw("a", "1.2.0"), flaw("b", "2.0.0"))
	r.Files["/srv/my app/package-lock.json"] = `{"packages":{"node_modules/a":{"version":"1.0.0"},"node_modules/b":{"version":"1.0.0"}}}`
	r.Files["/srv/$(reboot)/package-lock.json"] = r.Files["/srv/my app/package-lock.json"]
	r.Files["/srv/old/yarn.lock"] = "a@^1:\n  version \"1.0.0\"\n"
	expect(t, r.say("patch apps"), "unusual names", "a fix for b is only in a version that may break", "lockfiles of yarn 1")
	expect(t, r.changed(), "in node:24-slim: npm update", "--ignore-scripts", " a\n", "!reboot", "! b\n")

	r.Queries["workshop"] = `{"no_docker":"Docker is not installed."}`
	expect(t, r.say("patch --again"), "runs in a container. Docker is not installed.", "Images were not scanned. Docker is not installed.")
	expect(t, r.say("patch images"), "Unknown", "Docker is not installed.")
	expect(t, r.say("cleanup"), "were not cleaned. Docker is not installed.")
}

const imageID = "docker image inspect --format '{{.Id}}'"

func vulnerableImage(t *testing.T, image, definition string) (*rig, server.Container) {
	r := vulnerableHost(t)
	c := server.Container{
		Name: "shop-web-1", Image: image, ImageID: "0123456789ab", State: "running", Project: "shop", Service: "web", ComposeFiles: []string{"/srv/shop/compose.yml"},
	}
	r.runs(c)
	r.Files["/srv/shop/compose.yml"] = "services:\n  web:\n    " + definition + "\n    command: run --password [REDACTED: password]\n"
	r.Files["/srv/shop/app/Dockerfile"] = "FROM node:20.1.0-slim AS build\nFROM build\n"
	r.reads["docker container inspect"], r.reads["docker image inspect"] = "2.29|/srv/shop|\n", "x@sha256:old\n"
	r.reads[imageID] = "sha256:0123456789abcdef\n"
	r.feeds.Tags("library/nginx", map[string]string{"1.25.3": "", "1.25.10": "", "1.25.11-alpine": "", "1.26.0": "", "1.25.12;x": "", "1.25": "sha256:new", "1.24": "sha256:old"})
	r.feeds.Tags("library/node", map[string]string{"20.1.4-slim": "", "20.2.0-slim": ""})
	return r, c
}

func TestEachImageTakesTheBestWayThatItHas(t *testing.T) {
	const compose = "docker compose -p shop --project-directory /srv/shop -f /srv/shop/compose.yml "
	for _, c := range []struct {
		image, definition string
		want              []string
	}{
		{"nginx:1.25.3", "", []string{"docker pull -q nginx:1.25.10", "sed -i", `\1nginx:1.25.10\2`, "!in nginx"}},
		{"nginx:1.25", "", []string{"docker pull -q nginx:1.25", "!sed", "!in nginx"}},
		{"nginx:1.24", "", []string{"in nginx:1.24: ", "install libssl", "!pull"}},
		{"registry.test/app:1", "", []string{"docker pull -q registry.test/app:1 || true", "in registry.test/app:1: "}},
		{"shop-web", "build: ./app", []string{`\1node:20.1.4-slim\4#' /srv/shop/app/Dockerfile`, compose + "build --pull web", "in shop-web: "}},
	} {
		if c.definition == "" {
			c.definition = "image: " + c.image
		}
		r, _ := vulnerableImage(t, c.image, c.definition)
		r.say("patch images")
		expect(t, r.changed(), append(append([]string{"docker tag 0123456789ab pipe-rollback-shop-web:20260301-120000"}, c.want...), compose+"up -d --no-deps --no-build web")...)
	}
}

func TestALocalImageIsNeverPulledAndEitherComposeServes(t *testing.T) {
	r, _ := vulnerableImage(t, "nginx:1.25", "image: nginx:1.25")
	r.reads["docker image inspect"], r.reads["docker-compose version"] = "\n", "1.29"
	delete(r.reads, "docker compose version")
	r.say("patch images")
	expect(t, r.changed(), "in nginx:1.25: ", "docker-compose -p shop", "!pull")
	expect(t, strings.Join(r.feeds.Requests(), "\n"), "!/v2/")
}

func TestAnImageThatWasNeverDeployedIsLeftAlone(t *testing.T) {
	r, _ := vulnerableImage(t, "nginx:1.24", "image: nginx:1.24")
	r.reads[imageID] = "sha256:ffffffffffffffff\n"
	expect(t, r.say("patch images"), "Nothing was changed", "no longer means the image that is running")
}

func TestATagIsChangedAndNothingElse(t *testing.T) {
	for _, c := range []struct{ image, definition, before, after string }{
		{
			"nginx:1.25.3", "image: nginx:1.25.3",
			"  image: \"nginx:1.25.3\" # web\n  image: nginx:1.25.3\n  image: nginx:1.25.30\n  image: my/nginx:1.25.3\n",
			"  image: \"nginx:1.25.10\" # web\n  image: nginx:1.25.10\n  image: nginx:1.25.30\n  image: my/nginx:1.25.3\n",
		},
		{
			"shop-web", "build: {context: app}",
			"FROM --platform=x node:20.1.0-slim AS build\nRUN echo node:20.1.0-slim\n",
			"FROM --platform=x node:20.1.4-slim AS build\nRUN echo node:20.1.0-slim\n",
		},
	} {
		r, _ := vulnerableImage(t, c.image, c.definition)
		r.say("patch images")
		// Only the expression is run, on standard input.
		_, expression, _ := strings.Cut(r.changed(), "sed -i -E '")
		expression, _, _ = strings.Cut(expression, "' /srv/shop")
		sed := exec.Command("sed", "-E", strings.ReplaceAll(expression, `'\''`, "'"))
		sed.Stdin = strings.NewReader(c.before)
		if got, err := sed.Output(); string(got) != c.after {
			t.Errorf("%s left %q (%v)", expression, got, err)
		}
	}
}

func TestHostileLabelsAddNothing(t *testing.T) {
	for _, spoil := range []func(*rig, *server.Container){
		func(_ *rig, c *server.Container) { c.Project = "shop; reboot" },
		func(_ *rig, c *server.Container) { c.Service = "--remove-orphans" },
		func(_ *rig, c *server.Container) { c.Service = "undefined" },
		func(_ *rig, c *server.Container) { c.Image = "nginx#e reboot" },
		func(_ *rig, c *server.Container) { c.Image = "nginx:1.20" },
		func(_ *rig, c *server.Container) { c.ComposeFiles = []string{"/srv/`reboot`.yml"} },
		func(_ *rig, c *server.Container) { c.Project = "" },
		func(r *rig, _ *server.Container) { r.reads["docker container inspect"] = "2|/srv/shop\nreboot|\n" },
		func(r *rig, _ *server.Container) { r.reads["docker container inspect"] = "2|/srv/shop|$(reboot)\n" },
	} {
		r, c := vulnerableImage(t, "nginx:1.24", "image: nginx:1.24")
		spoil(r, &c)
		r.runs(c)
		expect(t, r.say("patch images"), "Nothing was changed", "Left out", "container shop-web-1")
		expect(t, r.changed(), "!@")
	}
}

func TestCleanupSparesTheRunningKernelAndWhatUndoNeeds(t *testing.T) {
	r := newRig(t)
	r.reads["-s autoremove"] = "Remv linux-image-6.1.0-9-amd64 [1]\nRemv linux-image-6.1.0-18-amd64 [1]\nRemv linux-headers-6.1.0-18-common [1]\nRemv libapp [1]\n"
	r.reads["docker images"] = "pipe-rollback-a:20260101-000000\npipe-rollback-a:20260225-000000\nother:20260101-000000\n"
	r.change = func(string) sdk.Result { return sdk.Result{Output: "Not cleaned: untagged images\n"} }
	expect(t, r.say("cleanup"), "Cleaned up, except untagged images.")
	expect(t, r.changed(), "purge linux-image-6.1.0-9-amd64 ||", "docker rmi pipe-rollback-a:20260101-000000 ||", "!npm")
}
