//go:build lab

package lab

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/e2e/lab/labtest"
	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
)

// addTarget returns the first test of the new target.
func addTarget(p *harness.Pipe, name, how string) string {
	p.Admin.Send("/target add " + name + " " + how)
	p.Admin.Press(p.Admin.Wait("Approval needed", "add the target "+name), "Approve")
	return p.Admin.Wait("Added "+name, "first test").Text
}

// undoOnTarget presses a receipt's Undo and approves it.
func undoOnTarget(p *harness.Pipe, receipt chattest.Message) {
	p.Admin.Press(receipt, "Undo")
	p.Admin.Press(p.Admin.Wait("Approval needed", "undo "), "Approve")
	p.Admin.Wait("Done on", "undo ")
}

func TestThreeServersWithRealSSHD(t *testing.T) {
	t.Parallel()
	network := labtest.NewNetwork(t)
	names, servers := []string{"web-1", "web-2", "web-3"}, map[string]*labtest.Server{}
	for _, name := range names {
		servers[name] = labtest.Start(t, labtest.Options{Network: network, Hostname: name})
	}
	p := harness.Start(t, harness.Options{})
	p.Write(".ssh/id_ed25519", servers["web-1"].Run("cat /root/.ssh/id_ed25519")+"\n")
	host, port, _ := net.SplitHostPort(servers["web-1"].Forward(22))
	p.Write(".ssh/config", fmt.Sprintf("User root\nHost web-1\nHostName %s\nPort %s\nHost web-2 web-3\nProxyJump web-1\n", host, port))
	for _, name := range names {
		harness.Contains(t, addTarget(p, name, "ssh "+name), "uid=0(root)", "Linux "+name)
	}

	broken := servers["web-2"]
	broken.Run("systemctl stop shop")
	aWorkerFindsTheBrokenOne(t, p)
	p.Admin.Press(p.Admin.Wait("Approval needed", "On web-2", "systemctl start shop"), "Approve")
	receipt := p.Admin.Wait("Done on web-2", "systemctl start shop")
	harness.Contains(t, receipt.Text, "Checked: shop is active")
	p.Admin.Wait("The shop is back")
	broken.Await("curl -fs http://shop.test/")
	undoOnTarget(p, receipt)
	broken.Run("! systemctl is-active shop")

	third := servers["web-3"]
	before := third.Run("cat /etc/nginx/sites-available/blog")
	p.Admin.Send("/run @web-3 echo 'nonsense;' >> /etc/nginx/sites-enabled/blog")
	p.Admin.Press(p.Admin.Wait("Approval needed", "+nonsense;"), "Approve")
	p.Admin.Wait("Failed on web-3", "nonsense")
	if after := third.Run("nginx -qt; cat /etc/nginx/sites-available/blog"); after != before {
		t.Errorf("the bad edit was not put back:\n%s", after)
	}

	p.Admin.Send("/run @web-3 echo 'MaxAuthTries 4' >> /etc/ssh/sshd_config && systemctl reload ssh")
	p.Admin.Press(p.Admin.Wait("Approval needed", "+MaxAuthTries 4"), "Approve")
	p.Admin.Press(p.Admin.WaitButton("Keep"), "Keep")
	p.Admin.Wait("Kept")

	harness.Contains(t, addTarget(p, "plain", "ssh deploy@web-3"), "(deploy)")
	p.Admin.Send("/run @plain echo x >> /etc/shop/app.ini")
	p.Admin.Press(p.Admin.Wait("Approval needed", "On plain", "No backup"), "Deny")

	p.Admin.Send("/run @web-3 dpkg --configure -a")
	p.Admin.Wait("Done on web-3", "dpkg")
	third.Run("test ! -e /root/.pipe-jobs")

	p.Admin.Send("/run @web-3 sleep 28 | cat")
	third.Await("pgrep -xf 'sleep 28'")
	p.Admin.Send("/stop")
	p.Admin.Wait("Stopped")
	p.Admin.Send("/run @all pgrep -c -x sleep")
	p.Admin.Wait("On plain, web-1, web-2, web-3\n", "0")

	third.Run("rm /etc/ssh/ssh_host_*; ssh-keygen -A; systemctl restart ssh")
	p.Stop()
	p.Serve()
	p.Admin.Send("/run @web-3 touch /root/reached")
	refusal := p.Admin.Wait("web-3 is refused", "has changed").Text
	third.Run("test ! -e /root/reached")
	fingerprint := regexp.MustCompile(`/target trust (\S+)`).FindStringSubmatch(refusal)[1]
	harness.Contains(t, third.Run("ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub"), fingerprint)
	p.Admin.Send("/target trust " + fingerprint)
	p.Admin.Press(p.Admin.Wait("Approval needed", fingerprint), "Approve")
	p.Admin.Wait("Done", "trust web-3")
	p.Admin.Send("/run @web-3 hostname")
	p.Admin.Wait("On web-3\n")
}

// aWorkerFindsTheBrokenOne scripts models that know no server's name, and go by what the tools say.
func aWorkerFindsTheBrokenOne(t *testing.T, p *harness.Pipe) {
	run := func(command string) llmtest.Step { return llmtest.Call("run", fmt.Sprintf(`{"command":%q}`, command)) }
	p.Model.On("Is the shop up", run("systemctl is-active shop"), llmtest.Do(func(r llmtest.Request) llmtest.Step {
		if strings.Contains(r.Result(), "inactive") {
			return run("systemctl start shop")
		}
		return llmtest.Say("Findings: it runs.")
	}), llmtest.Say("Problems: it is stopped."))
	p.Model.On("the shop is flaky", llmtest.Do(func(r llmtest.Request) llmtest.Step {
		var workers []string
		for _, name := range regexp.MustCompile(`(?m)^(\S+): ssh`).FindAllStringSubmatch(r.System, -1) {
			workers = append(workers, fmt.Sprintf(`{"target":%q,"task":"Is the shop up?"}`, name[1]))
		}
		return llmtest.Call("delegate", `{"workers":[`+strings.Join(workers, ",")+`]}`)
	}), llmtest.Do(func(r llmtest.Request) llmtest.Step {
		proposals := regexp.MustCompile(`remote_exec on (\S+):\n- (.*)`).FindAllStringSubmatch(r.Result(), -1)
		if len(proposals) != 1 || strings.Count(r.Result(), "it runs") != 2 {
			t.Errorf("the workers reported:\n%s", r.Result())
			return llmtest.Say("I am lost.")
		}
		return llmtest.Call("remote_exec", fmt.Sprintf(`{"target":%q,"command":%q}`, proposals[0][1], proposals[0][2]))
	}), llmtest.Say("The shop is back."))
	p.Admin.Send("the shop is flaky")
}

func TestAContainerWithoutBashIsATarget(t *testing.T) {
	t.Parallel()
	name := labtest.NewNetwork(t) // A name of the test's own.
	start := func() string {
		return labtest.Docker(t, "run", "--detach", "--label=pipe-lab", "--network=none", "--name="+name, labtest.TinyImage(t),
			"sh", "-c", "echo one >/tmp/app.conf; exec sleep 900")
	}
	id := start()
	t.Cleanup(func() { labtest.Docker(t, "rm", "--force", id) })
	wantConf := func(want string) {
		t.Helper()
		if got := labtest.Docker(t, "exec", id, "cat", "/tmp/app.conf"); got != want {
			t.Errorf("app.conf holds %q, want %q", got, want)
		}
	}
	p := harness.Start(t, harness.Options{NoModel: true, Env: []string{"DOCKER_HOST=" + cmp.Or(os.Getenv("DOCKER_HOST"), "unix:///var/run/docker.sock")}})
	harness.Contains(t, addTarget(p, "box", "docker "+name), "uid=0")

	// To sh this is "ls &" and then a write.
	p.Admin.Send("/run @box ls &>/dev/null")
	p.Admin.Press(p.Admin.Wait("Approval needed", "On box", "ls &>"), "Deny")
	p.Admin.Send("/run @box sleep 28")
	chattest.Eventually(t, "the command to start", func() bool { return strings.Contains(labtest.Docker(t, "exec", id, "ps"), "sleep 28") })
	p.Admin.Send("/stop")
	p.Admin.Wait("Stopped")
	p.Admin.Send("/run @box ps")
	harness.Lacks(t, p.Admin.Wait("On box", "sleep 900").Text, "sleep 28")

	edit := func() chattest.Message {
		p.Admin.Send("/run @box sed -i s/one/two/ /tmp/app.conf")
		p.Admin.Press(p.Admin.Wait("Approval needed", "s/one/two/"), "Approve")
		return p.Admin.Wait("Done on box", "s/one/two/")
	}
	receipt := edit()
	wantConf("two")
	undoOnTarget(p, receipt)
	wantConf("one")

	receipt = edit()
	labtest.Docker(t, "rm", "--force", id)
	id = start()
	p.Admin.Press(receipt, "Undo")
	p.Admin.Wait("no longer the machine")
}
