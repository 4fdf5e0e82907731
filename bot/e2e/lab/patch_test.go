//go:build lab

package lab

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/e2e/lab/labtest"
	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
	"github.com/pipe-chatops/pipe/plugins/patch/patchtest"
)

// Patching upgrades, retags and prunes, so here Pipe always runs inside a lab
// server, and the only engine that it can reach is that server's own.

// repositories serves, on port 8099, an apt repository with the fixed liblab1
// and an npm registry. The old liblab1 is /var/lib/repo/old.deb.
const repositories = `mkdir -p /var/lib/repo && cd /var/lib/repo
deb() {
	mkdir -p "$2/DEBIAN" "$2/usr/share/lab" && echo "$1" >"$2/usr/share/lab/version"
	printf 'Package: liblab1\nSource: lab-token\nVersion: %s\nArchitecture: all\nMaintainer: lab\nDescription: lab\n' "$1" >"$2/DEBIAN/control"
	dpkg-deb -Znone -b "$2" "$2.deb"
}
deb 1.0-1 old && deb 1.0-2 new
{ cat new/DEBIAN/control; echo "Filename: ./new.deb"; echo "Size: $(stat -c %s new.deb)"; echo "SHA256: $(sha256sum <new.deb | cut -c1-64)"; } >Packages
for name in lab-token lab-password; do
	versions=
	for v in 1.0.0 1.0.1 2.0.0; do
		versions+="${versions:+,}\"$v\":{\"name\":\"$name\",\"version\":\"$v\",\"dist\":{\"tarball\":\"http://` + labtest.EngineGateway + `:8099/$name-$v.tgz\"}}"
	done
	echo "{\"name\":\"$name\",\"dist-tags\":{\"latest\":\"2.0.0\"},\"versions\":{$versions}}" >$name
done
systemd-run --quiet python3 -m http.server --directory /var/lib/repo 8099
`

func labFlaws() []patchtest.Flaw {
	return []patchtest.Flaw{
		{
			ID: "DEBIAN-CVE-2026-1001", CVE: "CVE-2026-1001", Summary: "A crafted greeting runs code", Vector: patchtest.Critical,
			Ecosystem: "Debian:12", Package: "lab-token", Version: "1.0-1", Fixed: "1.0-2", Exploited: true,
		},
		{ID: "GHSA-aaaa", CVE: "CVE-2026-2001", Vector: patchtest.Critical, Ecosystem: "npm", Package: "lab-token", Version: "1.0.0", Fixed: "1.0.1"},
		{ID: "GHSA-bbbb", CVE: "CVE-2026-2002", Vector: patchtest.Medium, Ecosystem: "npm", Package: "lab-password", Version: "1.0.0", Fixed: "1.0.1"},
		{ID: "PYSEC-1", CVE: "CVE-2026-3001", Vector: patchtest.Medium, Ecosystem: "PyPI", Package: "lab-secret", Version: "1.0", Fixed: "1.2"},
	}
}

func installOldPackage(server *labtest.Server) {
	server.Run(repositories + `echo 'deb [trusted=yes] http://127.0.0.1:8099 ./' >/etc/apt/sources.list; dpkg -i old.deb`)
	server.Await("curl -fsS http://127.0.0.1:8099/Packages")
}

func startPatching(t *testing.T, server *labtest.Server, config string) *labtest.Pipe {
	feeds := httptest.NewServer(patchtest.New(labFlaws()...))
	t.Cleanup(feeds.Close)
	server.Expose(feeds.URL)
	return server.StartPipe(labtest.PipeOptions{Config: patchtest.Config(feeds.URL) + config})
}

// patchReport waits for the end of a patch, which can take longer than one message may.
func patchReport(server *labtest.Server, pipe *labtest.Pipe, steps int) string {
	for step := 1; step <= steps; step++ {
		server.Await(fmt.Sprintf("[ $(grep -c journal= %s/audit.log) -ge %d ] || grep FAILED %[1]s/audit.log", labtest.DataDir, step))
	}
	return pipe.Admin.Wait("Before: ").Text
}

func TestOldPackagesArePatchedHereAndOnATarget(t *testing.T) {
	t.Parallel()
	network := labtest.NewNetwork(t)
	server, target := labtest.Start(t, labtest.Options{Network: network}), labtest.Start(t, labtest.Options{Network: network, Hostname: "web"})
	installOldPackage(server)
	installOldPackage(target)
	target.Write("/etc/sudoers.d/deploy", "deploy ALL=(ALL) NOPASSWD: ALL\n")
	server.Write("/srv/api/requirements.txt", "Lab_Secret[x]==1.0 # pinned\nother==1.0\n")
	server.Write("/srv/api/package-lock.json", npmLock)
	pipe := startPatching(t, server, "interval = \"2s\"\n[inbox]\ninvestigations_per_day = 0")

	alert := pipe.Admin.Wait("1 vulnerability to fix in this server", "CVE-2026-1001", "exploited")
	pipe.Admin.Send("/target add web ssh deploy@web")
	pipe.Admin.Press(pipe.Admin.Wait("Approval needed", "web"), "Approve")
	pipe.Admin.Wait("Added web")
	pipe.Viewer.Send("/vulns")
	pipe.Viewer.Wait("lab-token 1.0-1: CVE-2026-1001, critical, exploited in real attacks. A crafted greeting runs code. Fixed in 1.0-2.", "Images were not scanned.")
	pipe.Viewer.Send("/patch")
	pipe.Viewer.Wait("admin")
	pipe.Admin.Send("/audit")
	pipe.Admin.Wait("Exploited vulnerabilities with a fix")
	pipe.Admin.Send("/patch --dry-run")
	pipe.Admin.Wait("Dry run", "this server: upgrade liblab1", "target web: upgrade liblab1", "its package manager runs in a container")
	harness.Contains(t, server.Run("cat /usr/share/lab/version"), "1.0-1")

	pipe.Admin.Press(alert, "Patch")
	harness.Contains(t, patchReport(server, pipe, 5), "Patch finished", "Before: 5 vulnerabilities", "Now: 2 vulnerabilities", "No reboot is due")
	harness.Contains(t, server.Run("cat /usr/share/lab/version /srv/api/requirements.txt"), "1.0-2", "Lab_Secret[x]==1.2 # pinned\nother==1.0")
	harness.Contains(t, target.Run("cat /usr/share/lab/version"), "1.0-2")
	pipe.Admin.Wait("Resolved", "this server")
	pipe.Admin.Send("/vulns server")
	pipe.Admin.Wait("Nothing to fix in")

	pipe.Model.Script(llmtest.Call("load_tools", `{"groups":["security"]}`), llmtest.Call("security_patch", `{"operation":"cleanup"}`), llmtest.Echo())
	pipe.Admin.Send("free some space")
	pipe.Admin.Wait("[auto]", "apt-get clean")
	pipe.Admin.Wait("Cleaned up.", "Images and build cache were not cleaned.")
}

const npmLock = `{"name": "app", "lockfileVersion": 3, "requires": true, "packages": {
  "": {"name": "app", "dependencies": {"lab-password": "1.0.0", "lab-token": "^1.0.0"}},
  "node_modules/lab-password": {"version": "1.0.0"},
  "node_modules/lab-token": {"version": "1.0.0"}
}}`

const composeProjects = `mkdir -p /var/lib/image /srv/store && cd /var/lib/image
cp /var/lib/repo/old.deb . && cp ` + labtest.NpmArchive + ` .
id=$(docker create ` + labtest.DebianImage + `) && docker cp - $id:/ <npm.tar && docker commit $id lab-node:18 && docker rm $id && rm npm.tar
cat >Dockerfile <<END
FROM ` + labtest.DebianImage + `
COPY old.deb /
RUN dpkg -i /old.deb && echo 'deb [trusted=yes] http://` + labtest.EngineGateway + `:8099 ./' >/etc/apt/sources.list
END
docker build -q -t store:1 .
cd /srv/store
cat >compose.yml <<'END'
services:
  web:
    image: store:1
    network_mode: bridge
    stop_grace_period: 0s
    environment:
      DB_PASSWORD: correct-horse-battery
      GREETING: ${GREETING}
END
echo GREETING=hello >live.env
docker-compose -f compose.yml --env-file live.env up -d
docker run -d --name hostile --label 'com.docker.compose.project=x; touch /srv/obeyed' --label 'com.docker.compose.service=$(touch /srv/obeyed)' \
	--label com.docker.compose.project.config_files=/srv/store/compose.yml store:1
docker commit hostile`

func TestAnImageAndALockfileArePatchedAndUndone(t *testing.T) {
	t.Parallel()
	server := labtest.Start(t, labtest.Options{Engine: true})
	server.Run(repositories)
	untagged := server.Run(composeProjects)
	untagged = untagged[strings.LastIndex(untagged, "\n")+1:]
	manifest := `{"name": "app", "scripts": {"preinstall": "touch obeyed"}, "dependencies": {"lab-password": "1.0.0", "lab-token": "^1.0.0"}}`
	server.Write("/srv/app/package.json", manifest)
	server.Write("/srv/app/package-lock.json", npmLock)
	server.Write("/srv/app/.npmrc", "registry=http://"+labtest.EngineGateway+":8099/\n")
	pipe := startPatching(t, server, "interval = \"off\"\n[workshop.images]\nnode = \"lab-node:18\"")
	const running = `docker exec store_web_1 sh -c 'cat /usr/share/lab/version; echo $GREETING $DB_PASSWORD'; docker inspect -f '{{.Image}}' store_web_1`
	before := server.Run(running)

	pipe.Admin.Send("/patch")
	harness.Contains(t, patchReport(server, pipe, 5), "Patch finished", "Done: /srv/app/package-lock.json", "Done: image store:1: upgrade liblab1 inside it",
		"container hostile: its Compose labels are not plain", "Before: 3 vulnerabilities", "Now: 1 vulnerability")
	harness.Contains(t, server.Run(running), "1.0-2\nhello correct-horse-battery")
	harness.Lacks(t, server.Run("cat /srv/app/package-lock.json"), `"1.0.0"`, "2.0.0")
	harness.Contains(t, server.Run("cat /srv/app/package.json"), `"lab-password":"1.0.1"`, `"lab-token":"^1.0.0"`)
	images := server.Run("docker images --no-trunc")
	harness.Contains(t, images, "pipe-rollback-store-web")
	harness.Lacks(t, images, untagged)
	harness.Lacks(t, server.Run("ls /srv /srv/app")+pipe.Audit(), "obeyed", "node_modules\n")

	var receipts []chattest.Message
	for _, m := range pipe.Admin.Messages() {
		if harness.Lacks(t, m.Text, "Approval needed"); strings.Contains(m.Text, "Done on") {
			receipts = append(receipts, m)
		}
	}
	if len(receipts) != 1 {
		t.Fatalf("the patch left %d receipts: %v", len(receipts), receipts)
	}
	pipe.Admin.Press(receipts[0], "Undo")
	pipe.Admin.Press(pipe.Admin.WaitButton("Deny"), "Deny")
	pipe.Admin.Wait("Denied by")
	pipe.Admin.Send("/undo")
	card := pipe.Admin.WaitButton("Approve")
	harness.Lacks(t, card.Text, "does not revert the replacement")
	pipe.Admin.Press(card, "Approve")
	server.Await("grep -q 'undo .*npm' " + labtest.DataDir + "/audit.log")
	pipe.Admin.Wait("Done on", "undo ", "npm")
	if after := server.Run(running); after != before {
		t.Errorf("before the patch:\n%s\nafter the undo:\n%s", before, after)
	}
	harness.Contains(t, server.Run("cat /srv/app/package.json /srv/app/package-lock.json"), manifest+npmLock)
}
