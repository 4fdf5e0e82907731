//go:build lab

package lab

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/e2e/lab/labtest"
	"github.com/pipe-chatops/pipe/bot/internal/chat/telegram/telegramtest"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
)

// packagedPipe installs the .deb on a fresh server, sets it up with pipe init
// and starts its unit. extra is added to the config.
func packagedPipe(t *testing.T, extra string) (*labtest.Server, *llmtest.Server, telegramtest.User) {
	dist := t.TempDir()
	if out, err := exec.Command(filepath.Join(harness.Root(t), "deploy", "package.sh"), harness.Bin(t), runtime.GOARCH, "1.0", dist).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	makeProgram, err := exec.LookPath("make")
	harness.Must(t, err)
	model, telegram := llmtest.New(t, llmtest.Gemini), telegramtest.New(t)
	server := labtest.Start(t, labtest.Options{DockerArgs: []string{"--volume", dist + ":/dist:ro", "--volume", makeProgram + ":/usr/bin/make:ro"}})
	server.Expose(model.URL)
	server.Expose(telegram.URL)
	server.Run(fmt.Sprintf(`dpkg -i /dist/*.deb
		GEMINI_API_KEY=%s TELEGRAM_BOT_TOKEN=%s /usr/bin/pipe init --yes --base-url %s --telegram-api-url %s --telegram-admin 1001
		printf '[report]\nwelcome = false\n[plugins.watcher]\nenabled = false\n[plugins.patch]\nenabled = false\n%s\n' >>/etc/pipe/config.toml
		systemctl enable --now pipe`, llmtest.Key, telegramtest.Token, model.URL, telegram.URL, extra))
	t.Cleanup(func() {
		if t.Failed() {
			log, _ := server.Try("journalctl -u pipe -n 60")
			t.Log(log)
		}
	})
	return server, model, telegram.User(1001, "Admin")
}

func TestThePackageDoesTheMainJobAndLeavesCleanly(t *testing.T) {
	t.Parallel()
	server, model, admin := packagedPipe(t, "")
	server.Write("/srv/cache/a", "stale")
	server.Write("/srv/app.ini", "workers = 2\n")
	model.On("tidy", llmtest.Exec("sed -i s/2/8/ /srv/app.ini"), llmtest.Exec("rm -r /srv/cache"), llmtest.Exec("systemctl is-active nginx"), llmtest.Echo())
	admin.Send("tidy up")
	receipt := admin.WaitButton("Undo")
	admin.Press(admin.WaitButton("Approve"), "Approve")
	admin.Wait("The tools said", "active")
	admin.Press(receipt, "Undo")
	admin.Press(admin.Wait("Approval needed", "+workers = 2"), "Approve")
	server.Await("grep -q 'workers = 2' /srv/app.ini && test ! -e /srv/cache")
	admin.Send("/update")
	admin.Wait("package manager")

	server.Run("echo '[nonsense]' >>/etc/pipe/config.toml; ! systemctl restart pipe")
	harness.Contains(t, server.Run("systemctl show pipe -p ExecMainStatus -p SubState"), "ExecMainStatus=78", "SubState=failed")
	server.Run("dpkg --purge pipe; test ! -e /usr/bin/pipe -a ! -e /etc/pipe -a ! -e /var/lib/pipe -a ! -e /var/lib/pipe-plugins")
}

// The lab has no Go, so the origin's build copies binaries and marks them.
func TestAnUpdateSwitchesAndABrokenOneGoesBack(t *testing.T) {
	t.Parallel()
	server, _, admin := packagedPipe(t, `[update]\nsource = "/usr/local/src/pipe"`)
	server.Run(`git config --global user.email test@example.test; git config --global user.name test
		git init -q /srv/origin; cd /srv/origin; git commit -q --allow-empty -m First; git clone -q . /usr/local/src/pipe
		printf 'build:\n\tmkdir bin\n\tcp ` + labtest.BinDir + `/pipe ` + labtest.BinDir + `/pipe-sandbox bin\n\techo second >>bin/pipe\n' >Makefile
		git add .; git commit -qm 'A better Pipe'`)
	const isSecond = `test "$(tail -c 7 /proc/$(systemctl show -p MainPID --value pipe)/exe)" = second`
	admin.Send("/yolo on")
	admin.Send("/update check")
	admin.Press(admin.Wait("A better Pipe"), "Update")
	admin.Press(admin.Wait("Approval needed", "Update Pipe from"), "Approve")
	admin.Wait("The new version is running")
	server.Run(isSecond)

	// This one passes its trial run, and dies as a daemon.
	server.Run(`cd /srv/origin
		printf '#!/bin/sh\n[ "$1" != serve ] && exec ` + labtest.BinDir + `/pipe "$@"\n' >broken
		printf 'build:\n\tmkdir bin\n\tcp ` + labtest.BinDir + `/pipe-sandbox bin\n\tinstall broken bin/pipe\n' >Makefile
		git add .; git commit -qm 'A broken Pipe'`)
	admin.Send("/update")
	admin.Press(admin.Wait("Approval needed", "Update Pipe from"), "Approve")
	admin.Wait("the old one is running again")
	server.Run(isSecond)
}
