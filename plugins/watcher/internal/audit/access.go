package audit

import (
	"fmt"
	"slices"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

// withheld opens a fix that has to wait until another way in is certain.
const withheld = "Withheld, because it could lock you out. First "

func (a *audit) ssh() {
	ssh := a.posture.SSH
	if ssh == nil {
		return
	}
	if ssh.Passwords {
		fix := withheld + "give an account that can become root an SSH key, and log in with it once."
		if ssh.Keys && a.keyLeadsToRoot() {
			fix = a.sshFix("passwords", `"PasswordAuthentication no" and "KbdInteractiveAuthentication no"`)
		}
		a.find(sdk.High, "SSH accepts passwords", "Bots guess them all day.", fix)
	}
	if ssh.RootLogin == "yes" {
		fix := withheld + "give root an SSH key, or create an account with sudo and a key."
		if ssh.Keys && a.keyLeadsToRoot() {
			fix = a.sshFix("root", `"PermitRootLogin prohibit-password"`)
		}
		a.find(sdk.High, "SSH lets root log in without restriction", "PermitRootLogin is yes.", fix)
	}
	if !ssh.Keys {
		a.find(sdk.Medium, "SSH refuses keys", "", a.sshFix("keys", `"PubkeyAuthentication yes"`))
	}
	if a.posture.BanTool == "" {
		severity := sdk.Low
		if ssh.Passwords {
			severity = sdk.Medium
		}
		a.find(severity, "Nothing bans addresses that keep failing to log in", "Neither fail2ban nor CrowdSec is running.",
			a.install("fail2ban")+", and enable its sshd jail.")
	}
}

// sshFix uses a drop-in that sorts first, because sshd takes the first value that it reads.
func (a *audit) sshFix(name, lines string) string {
	place := "in /etc/ssh/sshd_config.d/00-pipe-" + name + ".conf"
	if !a.posture.SSH.DropIns {
		place = "at the top of /etc/ssh/sshd_config"
	}
	return "Put " + lines + " " + place + ", check with sshd -t, and reload sshd."
}

func (a *audit) keyLeadsToRoot() bool {
	accounts, _ := a.Accounts() // Without them the answer is no.
	return slices.ContainsFunc(accounts, func(account server.Account) bool {
		isRoot := account.UID == 0 && a.posture.SSH.RootLogin != "no" && a.posture.SSH.RootLogin != "forced-commands-only"
		hasSudo := account.UID != 0 && slices.ContainsFunc(account.Groups, func(group string) bool { return group == "sudo" || group == "wheel" || group == "admin" })
		return account.CanLogIn && len(account.Keys) > 0 && (isRoot || hasSudo)
	})
}

func (a *audit) accounts() {
	accounts, err := a.Accounts()
	if !a.checked("accounts", err) {
		return
	}
	for _, account := range accounts {
		if account.UID == 0 && account.Name != "root" {
			a.find(sdk.High, "The account "+account.Name+" has root's uid 0", "It is root under another name.",
				"Find out who made it, then lock it: usermod --lock --expiredate 1 "+sdk.Quote(account.Name))
		}
	}
}

// privateService names what usually listens on a port that the world should not reach.
func privateService(port int) (name string, severity sdk.Severity) {
	high := map[int]string{
		1433: "SQL Server", 2375: "Docker's API", 2376: "Docker's API", 2379: "etcd", 3306: "MySQL", 5432: "PostgreSQL", 5984: "CouchDB",
		6379: "Redis", 9042: "Cassandra", 9200: "Elasticsearch", 10250: "The kubelet", 11211: "Memcached", 27017: "MongoDB",
	}
	medium := map[int]string{5672: "RabbitMQ", 6443: "The Kubernetes API", 8086: "InfluxDB", 15672: "RabbitMQ's console"}
	if high[port] != "" {
		return high[port], sdk.High
	}
	return medium[port], sdk.Medium
}

func (a *audit) ports() {
	ports, err := a.Ports()
	if !a.checked("ports", err) {
		return
	}
	for _, port := range ports {
		inner := a.innerPort(port)
		name, severity := privateService(inner)
		if name == "" {
			name, severity = privateService(port.Number)
		}
		if name == "" || !port.Public || port.Protocol != "tcp" {
			continue
		}
		detail, fix := "It belongs to "+port.Owner()+".", "Bind it to 127.0.0.1 or a private address, and restart it."
		if port.Container != "" {
			detail += " Ports that Docker publishes bypass ufw."
			fix = fmt.Sprintf(`Publish it as "127.0.0.1:%d:%d", or not at all, and recreate the container.`, port.Number, inner)
		} else if a.posture.Firewall != "" {
			detail += " Only " + a.posture.Firewall + " may stand in the way."
		}
		a.find(severity, fmt.Sprintf("%s listens publicly on port %d", name, port.Number), detail, fix)
	}
}

// innerPort sees through a container's published port, as in 15432:5432.
func (a *audit) innerPort(port server.Port) int {
	containers, _ := a.Containers() // The audit of containers reports a failure.
	for _, container := range containers {
		for _, published := range container.Published {
			if container.Name == port.Container && published.Port == port.Number {
				return published.Inner
			}
		}
	}
	return port.Number
}

func (a *audit) containers() {
	containers, err := a.Containers()
	if !a.checked("containers", err) {
		return
	}
	those := func(severity sdk.Severity, has func(server.Container) bool, title, detail, fix string) {
		var names []string
		for _, container := range containers {
			if container.State == "running" && has(container) {
				names = append(names, container.Name)
			}
		}
		if len(names) > 0 {
			a.find(severity, title+": "+show.List(names, 5), detail, fix)
		}
	}
	those(sdk.Medium, func(c server.Container) bool { return c.Privileged }, "Privileged containers",
		"Whoever breaks into one is root on the server.", "Replace privileged with the capabilities and devices that it needs.")
	those(sdk.Medium, func(c server.Container) bool { return c.DockerSocket }, "Containers with Docker's socket",
		"The socket gives root on the server, even if mounted read-only.", "Remove the mount, or put a read-only socket proxy in between.")
	those(sdk.Low, func(c server.Container) bool { return c.HostNetwork }, "Containers on the host's network",
		"They reach everything that listens on localhost.", "Give them a network of their own, and publish the ports that they need.")
}
