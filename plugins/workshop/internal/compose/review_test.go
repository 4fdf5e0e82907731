package compose

import (
	"slices"
	"strings"
	"testing"
)

func parse(t *testing.T, text string) File {
	t.Helper()
	file, err := Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return file
}

func TestEachWayToTheHostIsSpelledOut(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ service, rest, want string }{
		{service: `privileged: true`, want: "is privileged"},
		{service: `privileged: "${P}"`, want: "is privileged"},
		{service: `<<: {privileged: yes}`, want: "is privileged"},
		{service: `volumes: ["/var/run/docker.sock:/s:ro"]`, want: "Docker socket"},
		{service: `volumes: [{type: bind, source: /run/, target: /r}]`, want: "Docker socket"},
		{service: `volumes: ["/:/host"]`, want: "whole file system"},
		{service: `volumes: ["/etc:/e"]`, want: "/etc, which is outside"},
		{service: `volumes: ["./a/../../b:/e"]`, want: "outside the project"},
		{service: `volumes: ["~/.ssh:/e"]`, want: "outside the project"},
		{service: `volumes: ["${DATA:-./data}:/e"]`, want: "a variable could point"},
		{service: `volumes: ["$BOTH"]`, want: "a variable could point"},
		{service: `volumes: ["[REDACTED: token]:/e"]`, want: "a variable could point"},
		{service: `network_mode: host`, want: "server's network"},
		{service: `pid: "container:db"`, want: "another container's"},
		{service: `cap_add: [SYS_ADMIN]`, want: "SYS_ADMIN"},
		{service: `devices: [/dev/sda]`, want: "devices"},
		{service: `security_opt: ["seccomp:unconfined"]`, want: "seccomp:unconfined"},
		{service: `ports: ["0.0.0.0:80:80"]`, want: "to the world"},
		{service: `ports: ["[::]:80:80"]`, want: "to the world"},
		{service: `ports: [{target: 80, host_ip: 0.0.0.0}]`, want: "to the world"},
		{service: `ports: ["${PORT:-80}:80"]`, want: "a variable could open"},
		{service: `ports: ["80:80"], networks: [n]`, rest: `networks: {n: {external: true}}`, want: "to the world"},
		{service: `ports: ["80:80"], network_mode: bridge`, want: "to the world"},
		{service: `env_file: [{path: /etc/shop.env}]`, want: "reads /etc/shop.env"},
		{service: `build: /root`, want: "built from /root"},
		{service: `build: {context: ., network: host}`, want: "extra access"},
		{service: `build: {context: ., dockerfile: /etc/shadow}`, want: "built from /etc/shadow"},
		{service: `build: {context: ., cache_to: ["type=local,dest=/etc"]}`, want: "extra access"},
		{service: `build: ., image: "postgres:16"`, want: "built as postgres:16"},
		{service: `build: {tags: [nginx]}`, want: "built as nginx"},
		{service: `runtime: other`, want: "container runtime"},
		{service: `volumes: [".:/app", "./data:/data:ro"]`, want: "turn it into a link"},
		{service: `volumes: [{type: bind, source: ./a, target: /a}]}, db: {volumes: ["./a/b:/b"]`, want: "turn it into a link"},
		{service: `extends: {file: b.yml, service: b}`, want: "extends"},
		{service: `image: a`, rest: `include: [b.yml]`, want: "includes other files"},
		{service: `image: a`, rest: `volumes: {v: {driver_opts: {o: bind, device: /etc}}}`, want: "really /etc"},
		{service: `image: a`, rest: `volumes: {v: {name: shop_db}}`, want: "not the project's own"},
		{service: `image: a`, rest: `secrets: {s: {file: /etc/key}}`, want: "read from /etc/key"},
		{service: `image: a`, rest: "# [REDACTED: private key]", want: "was not checked"},
	} {
		dangers := parse(t, "services: {web: {"+c.service+"}}\n"+c.rest).Review().Dangers
		if !strings.Contains(strings.Join(dangers, "\n"), c.want) {
			t.Errorf("%s %s: got %q, want %q", c.service, c.rest, dangers, c.want)
		}
	}
}

func TestAnOrdinaryFileRaisesNoAlarm(t *testing.T) {
	t.Parallel()
	file := parse(t, `version: "3.8"
x-common: &common
  privileged: false
  security_opt: ["no-new-privileges:true"]
services:
  web:
    <<: *common
    build: ./web
    ports: ["8080:80", "127.0.0.1:${P:-81}:81", 9000, {target: 82, published: 82}]
    volumes: [".:/app:ro", "./conf/a.conf:/a.conf:ro", "data:/data", /anonymous]
    environment:
      URL: postgres://shop:[REDACTED: password]@db/shop
  db: {image: postgres, networks: {back: {}}, ports: ["5432:5432"]}
networks: {back: }
volumes: {data: }
`)
	review := file.Review()
	if len(review.Dangers) > 0 || !slices.Equal(review.Paths, []string{"conf/a.conf", "web"}) || !file.Builds() {
		t.Errorf("got %+v", review)
	}
	if override := file.Override(); strings.Count(override, "127.0.0.1") != 2 || !strings.HasPrefix(override, `version: "3.8"`) {
		t.Errorf("the override is:\n%s", override)
	}
}

func TestAFileThatComposeCouldReadOtherwiseIsRejected(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"", "[", "- a", "web: {image: a}", "services: [a]",
		"services: {a: {image: a}}\n---\nservices: {a: {privileged: true}}",
		"services: {a: {build: {context: ., context: /}}}",
		"services: {a: {volumes: [!!binary Lzovag==]}}",
		"a: &a {<<: *a}\nservices: {a: *a}",
	} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
