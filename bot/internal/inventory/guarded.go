package inventory

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/sdk/server"
)

// How many directory entries are read in a directory of programs, and beneath any other place.
const (
	programsBudget = 10_000
	placeBudget    = 2000
)

// Setuid lists the setuid programs where programs are installed and where
// intruders leave them. It does not search the whole disk.
func (inv *Inventory) Setuid(context.Context) ([]string, error) {
	places := map[string]int{
		"/usr/bin": 1, "/usr/sbin": 1, "/usr/libexec": 2, "/usr/lib/openssh": 1, "/usr/local": 2,
		"/tmp": 3, "/var/tmp": 3, "/dev/shm": 3, "/root": 2, "/home": 3, "/opt": 2, "/etc": 1,
	}
	for _, entry := range inv.files.list("/") {
		// On most systems these are links into /usr.
		if entry.IsDir() && (entry.Name() == "bin" || entry.Name() == "sbin") {
			places["/"+entry.Name()] = 1
		}
	}
	found := []string{}
	for dir, depth := range places {
		budget := placeBudget
		if depth == 1 {
			budget = programsBudget
		}
		inv.files.walk(dir, depth, budget, func(name string, entry fs.DirEntry) {
			if info, err := entry.Info(); err == nil && info.Mode()&fs.ModeSetuid != 0 {
				found = append(found, name)
			}
		})
	}
	slices.Sort(found)
	return found, nil
}

// Configs returns a digest of each file that decides who gets in and what is served.
func (inv *Inventory) Configs(ctx context.Context) ([]server.ConfigFile, error) {
	f, digest := inv.files, inv.files.digester()
	var configs []server.ConfigFile
	seen := map[string]bool{}
	add := func(kind string, names []string) {
		for _, name := range names {
			if seen[name] {
				continue
			}
			seen[name] = true
			config := server.ConfigFile{Path: name, Kind: kind}
			if content, err := f.read(name); err == nil {
				config.Digest = digest(content)
			}
			configs = append(configs, config)
		}
	}
	add("sshd", f.glob(sshdConfigFile, "/etc/ssh/sshd_config.d/*", "/etc/ssh/sshrc"))
	add("sudoers", f.glob("/etc/sudoers", "/etc/sudoers.d/*", "/etc/doas.conf"))
	add("pam", f.glob("/etc/pam.conf", "/etc/pam.d/*"))
	add("preload", f.glob("/etc/ld.so.preload"))
	add("system", f.glob("/etc/fstab", "/etc/hosts", "/etc/docker/daemon.json", "/etc/systemd/system/*.service", "/etc/systemd/system/*.d/*.conf"))
	add("proxy", inv.findSitesInFiles().read)
	containers, _ := inv.someContainers(ctx)
	for _, container := range containers {
		add("compose", f.glob(container.ComposeFiles...))
	}
	return configs, nil
}

// Cron lists the scheduled jobs of the system and of every user.
func (inv *Inventory) Cron(context.Context) ([]server.CronJob, error) {
	f, digest := inv.files, inv.files.digester()
	var jobs []server.CronJob
	for _, file := range f.glob("/etc/crontab", "/etc/cron.d/*") {
		jobs = append(jobs, parseCrontab(f.text(file), file, "", digest)...)
	}
	for _, file := range f.glob("/var/spool/cron/crontabs/*", "/var/spool/cron/*") {
		jobs = append(jobs, parseCrontab(f.text(file), file, path.Base(file), digest)...)
	}
	for _, period := range []string{"hourly", "daily", "weekly", "monthly"} {
		for _, file := range f.glob("/etc/cron."+period+"/*", "/etc/periodic/"+period+"/*") {
			jobs = append(jobs, server.CronJob{File: file, User: "root", Schedule: "@" + period, Program: file, Digest: digest(f.text(file))})
		}
	}
	return jobs, nil
}

// parseCrontab reads a user's table, or with no user one whose lines name theirs.
func parseCrontab(text, file, user string, digest func(string) string) []server.CronJob {
	var jobs []server.CronJob
	for fields := range records(text) {
		times := 5
		if fields[0][0] == '@' {
			times = 1
		}
		if !strings.ContainsAny(fields[0][:1], "@*0123456789") || len(fields) <= times {
			continue
		}
		job := server.CronJob{File: file, User: user, Schedule: strings.Join(fields[:times], " "), Digest: digest(strings.Join(fields, " "))}
		command := fields[times:]
		if user == "" {
			job.User, command = command[0], command[1:]
		}
		job.Program = programOf(command)
		jobs = append(jobs, job)
	}
	return jobs
}

// programOf skips variables, and gives up at a quoted one, whose later words
// could be taken for the program.
func programOf(command []string) string {
	for _, word := range command {
		if strings.ContainsAny(word, "'\"\\`(") {
			break
		}
		if !strings.Contains(word, "=") {
			return word
		}
	}
	return "a shell command"
}
