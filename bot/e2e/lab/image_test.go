//go:build lab

package lab

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/e2e/lab/labtest"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
	"github.com/pipe-chatops/pipe/plugins/patch/patchtest"
)

const (
	helperNote = "through a privileged helper container"
	noHelpers  = `[ -z "$(docker ps --all --quiet --filter=name=pipe-task-host)" ]`
	// helpersStarted counts every helper since the engine started.
	helpersStarted = "docker events --since=0 --until=0s --filter=event=create --format='{{.Actor.Attributes.name}}' | grep pipe-task-host | wc -l"
	inContainer    = labtest.HelperConfig + watching + "[inbox]\ninvestigations_per_day = 0\n" +
		"[workshop.images]\nshell = \"" + labtest.DebianImage + "\"\n[plugins.workshop]\n"
)

// The modes share a server, on which the image is built once.
func TestTheImageLooksAfterItsHost(t *testing.T) {
	t.Parallel()
	o := &operator{t: t, Server: labtest.StartDockerHost(t)}
	feeds := httptest.NewServer(patchtest.New(labFlaws()...))
	t.Cleanup(feeds.Close)
	o.Expose(feeds.URL)
	o.Pipe = o.ConfigurePipe(labtest.PipeOptions{Config: inContainer + patchtest.Config(feeds.URL)})
	installOldPackage(o.Server)
	o.Run(`sed -i '/^PRETTY_NAME/s/=.*/="The Lab"/' /usr/lib/os-release; ln -s /etc/shop /srv/settings`)
	t.Cleanup(func() {
		if t.Failed() {
			log, _ := o.Try("docker logs pipe 2>&1; docker logs pipe-docker-proxy 2>&1")
			t.Log(log)
		}
	})

	o.Compose("compose.yaml", "up --detach")
	o.Await("docker exec pipe pipe health")
	harness.Contains(t, o.Run("docker exec pipe pipe doctor || :"), "changed through the helper")
	readsNeedNoHelper(o)
	changesReachTheHost(o)
	theWorkshopIsTheEngines(o)
	thePatchIsTheHosts(o)
	aPackageChangeOutlivesTheContainers(o)
	o.Compose("compose.yaml", "down")
	o.Await(noHelpers)

	o.Run("useradd --system --uid 60577 --user-group pipe 2>&1; chown -R 60577:60577 /etc/pipe /var/lib/pipe /var/lib/pipe-plugins")
	o.Compose("compose.observe.yaml", "up --detach")
	o.Await("docker exec pipe as-reader pipe health && test -S /run/pipe-docker/docker.sock")
	readsNeedNoHelper(o)
	observingRefusesAtBothLevels(o)
	o.Compose("compose.observe.yaml", "down")

	aPodIsItsOwnHelper(o)
}

func readsNeedNoHelper(o *operator) {
	before := o.Run(helpersStarted)
	o.Viewer.Send("/run cat /etc/shop/app.ini /proc/1/comm; systemctl is-active shop; curl -s http://blog.test/; docker ps --format 'is={{.Names}}'")
	o.Viewer.Wait("= 4", "systemd\nactive", "the blog", "is=pipe")
	o.Viewer.Send("/run @host uptime")
	o.Viewer.Wait("on the host need an admin")
	o.Viewer.Send("/status")
	harness.Contains(o.t, o.Viewer.Wait("Sandbox:").Text, "The Lab", "Landlock")

	// The link is absolute, and leads nowhere in Pipe's own container.
	o.Model.On("look", llmtest.Call("change_directory", `{"path":"/srv/settings"}`), llmtest.ReadFile("/srv/settings/app.ini"),
		llmtest.ReadFile("/hostfs/etc/cron.d/backup"), llmtest.Say("Looked."))
	o.Viewer.Send("look")
	o.Viewer.Wait("Looked.")
	for _, text := range []string{"Host lab, The Lab.", "Now in /etc/shop", "= 4", "backup-shop"} {
		if !o.Model.Last().Contains(text) {
			o.t.Errorf("the model was not told %q", text)
		}
	}
	if after := o.Run(helpersStarted); after != before {
		o.t.Errorf("the count of helpers went from %s to %s", before, after)
	}
}

func changesReachTheHost(o *operator) {
	o.Run("sed -i s/8000/8001/ " + shopSite + "; nginx -s reload")
	o.awaitStatus("502", "http://shop.test/")
	o.fix("the shop is down", 0, "tail /var/log/nginx/error.log", "sed -i s/8001/8000/ "+shopSite+" && systemctl reload nginx")
	o.awaitStatus("200", "http://shop.test/")

	job := o.ask("a syntax error", 0, "", "echo 'bogus;' >/etc/nginx/sites-enabled/new")
	harness.Contains(o.t, job.chat, "unknown directive", "The change was put back")
	o.Run("test ! -e /etc/nginx/sites-enabled/new")

	o.Model.On("more workers", llmtest.WriteFile("/srv/settings/extra.sh", "workers=8\n"), llmtest.Say("Written."))
	o.Admin.Send("more workers")
	card := o.Admin.WaitButton("Approve")
	harness.Contains(o.t, card.Text, "On lab", helperNote, "+workers=8")
	o.Admin.Press(card, "Approve")
	o.Admin.Wait("Written.")
	o.Run("grep workers=8 /etc/shop/extra.sh")
	o.Admin.Send("/undo")
	o.Admin.Press(o.Admin.WaitButton("Approve"), "Approve")
	o.Await("test ! -e /etc/shop/extra.sh")

	o.approve("/run echo 'MaxAuthTries 5' >/etc/ssh/sshd_config.d/10-tries.conf && systemctl reload ssh")
	o.Admin.Press(o.Admin.WaitButton("Keep"), "Keep")
	o.Admin.Wait("Kept.")

	o.Admin.Send("/run findmnt /")
	o.Admin.Wait("repeat it with host: true")
	o.Admin.Send("/run @host nginx -t")
	o.Admin.Wait("test is successful")
	o.Admin.Send("/run docker restart " + o.Run("docker inspect --format '{{.Id}}' pipe")[:12])
	card = o.Admin.WaitButton("Approve")
	harness.Contains(o.t, card.Text, "It changes Pipe itself")
	o.Admin.Press(card, "Deny")
	o.Await(noHelpers)
}

func theWorkshopIsTheEngines(o *operator) {
	o.Write("/root/pipe-workspace/demo/note", "from the host\n")
	o.Admin.Send("/project exec demo cat note")
	o.Admin.Wait("from the host")
	if owner := o.Run("stat -c %u /var/lib/pipe-plugins/workshop/state"); owner == "0" {
		o.t.Error("the plugin runs as root")
	}
}

func thePatchIsTheHosts(o *operator) {
	o.Viewer.Send("/vulns")
	o.Viewer.Wait("lab-token 1.0-1: CVE-2026-1001")
	o.Admin.Send("/patch")
	o.Await("grep 1.0-2 /usr/share/lab/version")
	o.Admin.Wait("Patch finished")
}

func aPackageChangeOutlivesTheContainers(o *operator) {
	o.buildSlowPackage()
	o.approve("/run dpkg -i /tmp/slow.deb")
	o.Await("test -e /tmp/runs")
	o.Run("docker kill pipe")
	o.Await(noHelpers)
	o.Run("docker start pipe; touch /tmp/go")
	o.Admin.Wait("Finished.", "dpkg -i", "configured")
	o.Run("dpkg -s slow | grep 'ok installed'; [ $(wc -l </tmp/runs) = 1 ]")
}

func observingRefusesAtBothLevels(o *operator) {
	for _, command := range []string{"systemctl stop shop", "@host uptime", "docker stop pipe-docker-proxy"} {
		o.Admin.Send("/run " + command)
		o.Admin.Wait("outside observe mode")
	}

	o.Model.On("remember", llmtest.Call("server_md", `{"operation":"append","section":"Shop","content":"It is observed."}`), llmtest.Say("Remembered."))
	o.Admin.Send("remember")
	o.Admin.Wait("Remembered.")
	o.Run("grep -r 'It is observed' --include=SERVER.md " + labtest.DataDir)

	// These go round the gate, with all that Pipe's own process has.
	const asPipe = "docker exec pipe as-reader chroot /hostfs "
	o.Run(asPipe + "docker logs --tail=1 pipe")
	for command, refusal := range map[string]string{
		"docker stop pipe-docker-proxy":                        "only reads",
		"docker exec pipe true":                                "only reads",
		"docker create " + labtest.DebianImage:                 "only reads",
		"docker cp pipe:/etc/hostname -":                       "only reads",
		"docker --host=unix:///run/docker.sock ps":             "permission denied",
		"systemctl stop shop":                                  "denied",
		"touch /etc/shop/new":                                  "read-only file system",
		"kill $(systemctl show --value -p MainPID nginx)":      "not permitted",
		"nsenter --target=1 --mount true":                      "denied",
		"setpriv --reuid=0 --regid=0 --clear-groups /bin/true": "not permitted",
	} {
		harness.Contains(o.t, strings.ToLower(o.Run("if "+asPipe+command+" 2>&1; then exit 1; fi")), refusal)
	}
	const readSearchRawAndChroot = "0000000000042004"
	harness.Contains(o.t, o.Run("cat /proc/$(docker inspect --format '{{.State.Pid}}' pipe)/status"), "CapPrm:\t"+readSearchRawAndChroot, "NoNewPrivs:\t1")
	o.expect("200", "http://shop.test/")
}

// aPodIsItsOwnHelper starts the image as the host-agent overlay would, with no way to an engine.
func aPodIsItsOwnHelper(o *operator) {
	o.Run(`chown -R 0:0 /etc/pipe /var/lib/pipe
docker run --detach --name=pipe --pid=host --network=host --cap-add=SYS_ADMIN --cap-add=SYS_PTRACE --security-opt=apparmor=unconfined \
	--env=KUBERNETES_SERVICE_HOST=127.0.0.1 --env=PIPE_HOST_ROOT=/hostfs \
	--volume=/:/hostfs:ro,rslave --volume=/etc/pipe:/etc/pipe:ro --volume=/var/lib/pipe:/var/lib/pipe pipe`)
	o.fix("note it", 1, "echo noted >/etc/shop/note.sh")
	o.Run("grep noted /etc/shop/note.sh; docker rm --force pipe")

	o.Run("docker run --detach --name=pipe --network=host --volume=/etc/pipe:/etc/pipe:ro --volume=/var/lib/pipe:/var/lib/pipe pipe")
	o.Admin.Send("/run @host uptime")
	o.Admin.Wait("no way to its host")
	o.Admin.Send("/run userdel nobody")
	o.Admin.Wait("On Pipe's own container")
}
