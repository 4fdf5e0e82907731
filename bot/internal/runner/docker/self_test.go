package docker

import (
	"slices"
	"strings"
	"testing"
)

func TestPipeFindsItselfAmongItsHostsMounts(t *testing.T) {
	own, other := strings.Repeat("a", 64), strings.Repeat("b", 64)
	mounts := "1 0 8:1 /var/lib/docker/containers/" + other + "/hostname /hostfs/etc/hostname rw - ext4 /dev/sda1 rw\n" +
		"2 0 8:1 /volumes/" + other + "/containers/" + own + "/hostname /etc/hostname rw - ext4 /dev/sda1 rw\n"
	if got := ownID(mounts); got != own {
		t.Errorf("the id is %q", got)
	}
	self := Self{sources: map[string]string{"/var/lib/pipe": "/volumes/data", "/etc/pipe": "/srv/pipe", "/tmp": ""}}
	got := self.OnHost([]string{"/var/lib/pipe", "/var/lib/pipe-plugins", "/etc/pipe/env", "/tmp/a"})
	if want := []string{"/srv/pipe/env", "/volumes/data"}; !slices.Equal(got, want) {
		t.Errorf("on the host: %q, want %q", got, want)
	}
}

func TestTheHelperJoinsWhatPipeJoined(t *testing.T) {
	self := Self{image: "sha256:1", pidMode: "container:lab"}
	config, host := (&Helper{}).settings(self)
	if config.Image != self.image || host.PidMode != "container:lab" || !host.Privileged || len(host.Mounts)+len(host.Binds) > 0 {
		t.Errorf("the helper is %+v with %+v", config, host)
	}
	if _, host = (&Helper{Capabilities: []string{"SYS_ADMIN"}}).settings(self); host.Privileged {
		t.Error("a helper with a list of capabilities is privileged")
	}
}
