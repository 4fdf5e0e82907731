//go:build lab

package lab

import (
	"crypto/rand"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/e2e/lab/labtest"
	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
)

// approve types a command that asks, and returns its card.
func (o *operator) approve(line string) chattest.Message {
	o.t.Helper()
	o.Admin.Send(line)
	card := o.Admin.WaitButton("Approve")
	o.Admin.Press(card, "Approve")
	return card
}

func TestABadConfigIsPutBackUnaided(t *testing.T) {
	o := newOperator(t, labtest.Options{}, "")
	const describe = "sha256sum " + shopSite + " /etc/shop/app.ini; ls /etc/nginx/sites-enabled"
	before := o.Run(describe)
	for _, c := range []struct {
		name, finding string
		commands      []string
	}{
		{"a 502 after a separate reload", "HTTP 502", []string{"sed -i s/8000/8001/ " + shopSite, "nginx -t && systemctl reload nginx"}},
		{"a syntax error", "unknown directive", []string{"echo 'bogus;' >/etc/nginx/sites-enabled/new"}},
		{"a service that dies", "shop is active and stays so", []string{"sed -i 's/= 4/= four/' /etc/shop/app.ini && systemctl restart shop"}},
	} {
		job := o.ask(c.name, 0, "", c.commands...)
		harness.Contains(t, job.chat, "✗ Failed", c.finding, "The change was put back")
		harness.Contains(t, job.evidence, "Checked after the restore")
		harness.Lacks(t, job.chat, "look at the server now")
		harness.Contains(t, o.Run(describe)+"$", before+"$")
		o.expect("200", "http://shop.test/")
	}

	o.Run("echo 'bogus;' >/etc/nginx/conf.d/by-hand.conf")
	harness.Contains(t, o.ask("restart with a broken config", 0, "", "systemctl restart nginx").evidence, "Nothing ran, because nginx -t fails")
	o.expect("200", "http://shop.test/")
}

func TestAServiceIsKnownByItsPartsAndItsFiles(t *testing.T) {
	o := newOperator(t, labtest.Options{}, "")
	const (
		units = "/etc/systemd/system/"
		serve = "[Service]\nExecStart=/bin/sh -c 'grep -q good \"$$0\" && exec sleep infinity' "
	)
	// As Debian packages PostgreSQL: an empty unit, with an instance as its part.
	o.Write(units+"db.service", "[Unit]\nWants=db@main.service\n[Service]\nType=oneshot\nExecStart=/bin/true\nRemainAfterExit=yes\n")
	o.Write(units+"db@.service", "[Unit]\nPartOf=db.service\n"+serve+"/etc/db/%i.conf\n")
	o.Write(units+"indexer.service", serve+"/opt/search/settings.ini\n")
	o.Write("/etc/db/main.conf", "good\n")
	o.Write("/opt/search/settings.ini", "good\n")
	o.Run("systemctl daemon-reload; systemctl start db indexer")

	for unit, file := range map[string]string{"db": "/etc/db/main.conf", "indexer": "/opt/search/settings.ini"} {
		job := o.ask("break "+unit, 0, "", "echo bad >"+file, "systemctl restart "+unit)
		harness.Contains(t, job.chat, "✗ Failed", "it is failed", "The change was put back: restored "+file)
		o.Run("systemctl is-active -q db@main; systemctl is-active -q indexer")
	}

	o.approve("/run echo '/dev/sdx9 /mnt ext4 defaults 0 2' >>/etc/fstab")
	o.Admin.Wait("✗ Failed", "/dev/sdx9 does not exist", "put back")
	o.approve("/run echo '/dev/sdx9 /mnt ext4 nofail 0 2' >>/etc/fstab")
	o.Admin.Wait("✓ Done", "Checked: findmnt --verify")
}

func TestServicesCrontabsAndRulesAreUndone(t *testing.T) {
	o := newOperator(t, labtest.Options{Firewall: true}, "")
	const state = "systemctl is-active shop; systemctl is-enabled shop; crontab -u deploy -l; nft list ruleset; echo end"
	before := o.Run("echo '0 1 * * * true' | crontab -u deploy -; " + state)
	for _, command := range []string{"systemctl disable --now shop", "echo '0 2 * * * false' | crontab -u deploy -", "nft add table inet extra"} {
		harness.Contains(t, o.approve("/run "+command).Text, "Can be undone")
		receipt := o.Admin.WaitButton("Undo")
		if now, _ := o.Try(state); now == before {
			t.Fatalf("%s changed nothing", command)
		}
		o.Admin.Press(receipt, "Undo")
		o.Admin.Press(o.Admin.WaitButton("Approve"), "Approve")
		o.Admin.Wait("✓ Done", "undo ")
		harness.Contains(t, o.Run(state), before)
	}

	harness.Contains(t, o.approve("/run echo 'not a rule' >/etc/sudoers.d/broken").Text, "visudo -c")
	o.Admin.Wait("✗ Failed", "Check failed: visudo -c", "put back")
	o.Run("test ! -e /etc/sudoers.d/broken")
}

func TestTheLockOutGuard(t *testing.T) {
	o := newOperator(t, labtest.Options{Firewall: true}, "[limits]\nkeep_within = \"15s\"")
	const (
		login   = "ssh -o BatchMode=yes -o ConnectTimeout=2 -o StrictHostKeyChecking=no root@127.0.0.1 true"
		refused = "if " + login + "; then exit 1; fi"
	)
	card := o.approve("/run echo 'DenyUsers root' >/etc/ssh/sshd_config.d/10-deny.conf && systemctl reload ssh")
	harness.Contains(t, card.Text, "+DenyUsers root", "sshd -t", "reverts by itself")
	o.Admin.Wait("Still able to get in?")
	o.Kill()
	o.Run(refused)
	o.Await("test ! -e /etc/ssh/sshd_config.d/10-deny.conf && " + login)
	o.Serve()
	o.Admin.Wait("Reverted.", "DenyUsers root")

	o.approve("/run iptables -A INPUT -p tcp --dport 9999 -j DROP")
	question := o.Admin.WaitButton("Keep")
	o.Admin.Press(question, "Keep")
	o.Admin.Wait("Kept.")

	o.approve("/run iptables -A INPUT -p tcp --dport 22 -j REJECT")
	question = o.Admin.WaitButton("Keep")
	o.Run(refused)
	o.Admin.Wait("Reverted.", "--dport 22")
	harness.Contains(t, o.Run(login+"; iptables -S"), "--dport 9999")
	o.Admin.Press(question, "Keep")
	o.Admin.Wait("too late")
}

func TestLinksAddressesAndRoutesComeBack(t *testing.T) {
	options := labtest.Options{Firewall: true, DockerArgs: []string{"--sysctl=net.ipv6.conf.default.disable_ipv6=0"}}
	o := newOperator(t, options, "[limits]\nkeep_within = \"10s\"")
	const (
		reading = "ip -br link; ip -o link | grep -o 'mtu [0-9]*'; for f in -4 -6; do ip $f -br address; ip $f route show table all | sort; ip $f rule; done"
		reach   = "nsenter --net=/run/netns/office curl -sS -m 2 --interface 198.51.100.7 -o /dev/null http://192.0.2.10/"
	)
	// The office reaches this server only by its default route, whose gateway needs an on-link route first.
	o.Run(`ip netns add office; ip link add wan type veth peer name uplink netns office
		ip -n office link set uplink up; ip -n office address add 203.0.113.1/32 dev uplink; ip -n office address add 198.51.100.7/32 dev uplink
		ip -n office route add default dev uplink
		ip link set wan up; ip address add 192.0.2.10/24 dev wan; ip address add 192.0.2.11/24 dev wan label wan:1
		ip address add 2001:db8::10/64 dev wan nodad; ip route add default via 2001:db8::1
		ip route add 203.0.113.1 dev wan; ip route add default via 203.0.113.1 proto dhcp src 192.0.2.10 metric 100
		ip route add 10.9.0.0/16 nexthop via 192.0.2.1 nexthop via 192.0.2.2 weight 2
		ip route add 10.8.0.0/16 via 192.0.2.1 table 7; ip rule add from 192.0.2.11 lookup 7`)
	o.Await(reach + ` && [ -z "$(ip address show tentative)" ] && ip address show wan | grep -q fe80`)
	before := o.Run(reading)
	unchanged := func() {
		t.Helper()
		o.Await(reach + ` && [ -z "$(ip address show tentative)" ]`)
		if after := o.Run(reading); after != before {
			t.Fatalf("before:\n%s\nafter:\n%s", before, after)
		}
	}

	card := o.approve("/run ip address flush dev wan; ip link set wan mtu 1400; ip link set wan down; ip rule del lookup 7; ip route add blackhole 198.51.100.0/24")
	harness.Contains(t, card.Text, "Can be undone: /undo runs: ip, for the links", "reverts by itself")
	o.Admin.Wait("Still able to get in?")
	o.Kill()
	o.Run("! " + reach)
	o.Await(reach)
	o.Serve()
	o.Admin.Wait("Reverted.", "ip address flush")
	unchanged()

	o.approve("/run ip route replace default via 192.0.2.99 metric 100")
	o.Admin.Press(o.Admin.WaitButton("Keep"), "Keep")
	o.Admin.Wait("Kept.")
	o.Run("! " + reach)
	harness.Contains(t, o.approve("/undo").Text, "--4 route append default via 192.0.2.99", "+-4 route append default via 203.0.113.1")
	o.Admin.Press(o.Admin.WaitButton("Keep"), "Keep")
	o.Admin.Wait("Kept.")
	unchanged()
}

// buildSlowPackage makes /tmp/slow.deb, whose installation adds a line to /tmp/runs and waits for /tmp/go.
func (o *operator) buildSlowPackage() {
	o.Write("/tmp/slow/DEBIAN/control", "Package: slow\nVersion: 1\nArchitecture: all\nMaintainer: Lab <lab@example.test>\nDescription: waits\n")
	o.Write("/tmp/slow/DEBIAN/postinst", "#!/bin/sh\necho >>/tmp/runs\necho waiting for the signal\nuntil [ -e /tmp/go ]; do sleep 0.2; done\necho configured\n")
	o.Run("chmod 755 /tmp/slow/DEBIAN/postinst; dpkg-deb -b /tmp/slow /tmp/slow.deb")
}

func TestAPackageChangeOutlivesStopATimerAndARestart(t *testing.T) {
	o := newOperator(t, labtest.Options{}, "[limits]\nchange_timeout = \"100ms\"")
	o.buildSlowPackage()

	harness.Contains(t, o.approve("/run dpkg -i /tmp/slow.deb").Text, "no time limit or restart", "cannot be undone")
	o.Await("test -e /tmp/runs")
	o.Admin.Send("/stop")
	o.Admin.WaitButton("Stop it anyway")
	o.Stop()
	o.Serve()
	o.Kill()
	o.Serve()
	o.Run("touch /tmp/go")
	o.Admin.Wait("Finished.", "dpkg -i", "configured")
	o.Run("dpkg -s slow | grep 'ok installed'; [ $(wc -l </tmp/runs) = 1 ]; rm /tmp/go /tmp/runs")

	o.approve("/run dpkg -i /tmp/slow.deb")
	o.Await("test -e /tmp/runs")
	o.Admin.Send("/stop")
	o.Admin.Press(o.Admin.WaitButton("Stop it anyway"), "Stop it anyway")
	o.Admin.Wait("✗ Failed", "killed before it finished")

	o.approve("/run systemctl restart pipe")
	o.Admin.Wait("Finished.", "systemctl restart pipe", "pipe is active")
}

func TestAFullDisk(t *testing.T) {
	t.Parallel()
	o := &operator{t: t, Server: labtest.Start(t, labtest.Options{DockerArgs: []string{"--tmpfs=/srv:size=48m,mode=755"}})}
	o.Run("mkdir -m 700 /srv/data; ln -s /srv/data " + labtest.DataDir)
	o.Pipe = o.StartPipe(labtest.PipeOptions{Config: "[plugins.watcher]"})
	o.Await("find /srv/data -size 8M | grep .")
	o.Run("cat /dev/zero >/srv/hog || :")

	o.Admin.Send("/run df /srv")
	o.Admin.Wait("Use%", "/srv")
	o.Admin.Send("/status")
	harness.Lacks(t, o.Admin.Wait("Sandbox:").Text, "no space left")

	o.Admin.Send("/run sed -i 's/= 4/= 8/' /etc/shop/app.ini")
	card := o.Admin.WaitButton("Approve")
	harness.Contains(t, card.Text, "No backup", "no room", "cannot be undone")
	o.Admin.Press(card, "Deny")

	// Whatever fills the disk takes the reserve's room too.
	o.Run("rm -f /srv/data/reserve; cat /dev/zero >>/srv/hog || :")
	for range 30 {
		o.Admin.Send("/journal")
		o.Admin.Wait("changed nothing")
	}
	o.approve("/run rm /srv/hog")
	o.Admin.Wait("✓ Done", "rm /srv/hog")
	o.Run("test ! -e /srv/hog")
	o.Admin.Send("/run sed -i 's/= 4/= 8/' /etc/shop/app.ini")
	o.Admin.Wait("✓ Done", "[auto]")
}

func TestAnOrdinaryUserWithSudo(t *testing.T) {
	o := newOperator(t, labtest.Options{}, "")
	o.Stop()
	o.Run(`echo 'deploy ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/deploy
		sed -i s/User=root/User=deploy/ /etc/systemd/system/pipe.service; systemctl daemon-reload
		chown -R deploy /etc/pipe ` + labtest.DataDir + `*`)
	o.Serve()

	o.Admin.Send("/run sudo -n systemctl reload nginx")
	o.Admin.Wait("✓ Done", "Checked: nginx -t", "nginx is active")
	card := o.approve("/run sudo -n sed -i s/1m/2m/ " + shopSite)
	harness.Contains(t, card.Text, "no right to put it back", "cannot be undone", "+    client_max_body_size 2m;")
	o.Admin.Wait("✓ Done", "s/1m/2m/")
}

// This Pipe runs outside the lab, on containers of the test's own.
func TestContainersAndComposeOnARealEngine(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{Env: []string{"DOCKER_HOST=" + os.Getenv("DOCKER_HOST")}})
	project := "pipe-lab-" + strings.ToLower(rand.Text()[:8])
	file := p.Write(project+"/docker-compose.yml", `services:
  web:
    image: `+labtest.TinyImage(t)+`
    container_name: `+project+`
    network_mode: none
    stop_signal: SIGKILL
    command: [sh, -c, "grep fine /settings/app.ini && exec sleep 600"]
    volumes: ["./settings:/settings:ro"]
`)
	settings := p.Write(project+"/settings/app.ini", "fine\n")
	compose := "docker compose"
	if exec.Command("docker", "compose", "version").Run() != nil {
		compose = "docker-compose"
	}
	compose += " -f " + file
	t.Cleanup(func() { labtest.Docker(t, "rm", "--force", project) })
	running := func() bool { return labtest.Docker(t, "inspect", "-f", "{{.State.Running}}", project) == "true" }
	run := func(command string, receipt ...string) chattest.Message {
		p.Admin.Send("/run " + command)
		return p.Admin.Wait(append(receipt, "[yolo]")...)
	}
	p.Admin.Send("/yolo on")

	run(compose+" up -d", "✓ Done", "config -q", "are up")
	for _, stop := range []string{"docker stop " + project, compose + " down"} {
		p.Admin.Press(run(stop, "✓ Done", stop), "Undo")
		p.Admin.Wait("✓ Done", "undo ", stop)
		if !running() {
			t.Errorf("undoing %s did not bring it back", stop)
		}
	}
	run("echo broken >"+settings, "✓ Done", "echo broken")
	run(compose+" restart", "✗ Failed", "exited (exit code 1)", "put back")
	if !running() {
		t.Error("the container is down after the restore")
	}
}
