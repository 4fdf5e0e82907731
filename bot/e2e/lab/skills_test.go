//go:build lab

package lab

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/e2e/lab/labtest"
	"github.com/pipe-chatops/pipe/skills"
)

func TestTheSkillsFilesSuitTheRealServices(t *testing.T) {
	t.Parallel()
	server := labtest.Start(t, labtest.Options{})
	example := func(skill, language string) string {
		text, err := fs.ReadFile(skills.Files(), skill+"/SKILL.md")
		harness.Must(t, err)
		_, code, _ := strings.Cut(string(text), "```"+language+"\n")
		code, _, _ = strings.Cut(code, "```")
		return code
	}
	server.Write("/etc/nginx/sites-enabled/app.example.com", example("nginx-vhost", "nginx"))
	server.Run("test -e /proc/net/if_inet6 || sed -i '/::/d' /etc/nginx/sites-enabled/app.example.com")
	harness.Contains(t, server.Run("nginx -T"), "server_name app.example.com")

	server.Write("/etc/ssh/sshd_config.d/50-cloud-init.conf", "PasswordAuthentication yes\n")
	server.Write("/etc/ssh/sshd_config.d/00-pipe-hardening.conf", example("harden-ssh", "sshd_config"))
	harness.Contains(t, server.Run("sshd -T"), "passwordauthentication no", "kbdinteractiveauthentication no", "pubkeyauthentication yes")
}
