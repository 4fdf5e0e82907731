//go:build lab

// Package lab tests the built binaries on real servers in containers.
package lab

import (
	"io"
	"net/http"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/e2e/lab/labtest"
)

func TestTheLabIsARealServerWithNoWayOut(t *testing.T) {
	t.Parallel()
	server := labtest.Start(t, labtest.Options{})
	harness.Contains(t, server.Run("systemctl is-system-running --wait || systemctl --failed"), "running")
	if routes := server.Run("ip route"); routes != "" {
		t.Errorf("the server has routes: %s", routes)
	}
	server.Run("curl -fs --cacert /etc/lab-ca/ca.crt https://shop.test/; ssh -o StrictHostKeyChecking=no deploy@127.0.0.1 true")

	request, err := http.NewRequest(http.MethodGet, "http://"+server.Forward(80), nil)
	harness.Must(t, err)
	request.Host = "blog.test"
	response, err := http.DefaultClient.Do(request)
	harness.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	harness.Must(t, err)
	harness.Contains(t, string(body), "the blog")

	pipe := server.StartPipe(labtest.PipeOptions{})
	pipe.Admin.Send("/run cat /proc/1/comm")
	pipe.Admin.Wait("systemd")
	harness.Contains(t, labtest.Docker(t, "run", "--rm", "--network=none", labtest.TinyImage(t), "echo", "tiny"), "tiny")
}
