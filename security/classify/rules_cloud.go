package classify

import "strings"

// These tools always ask. Their rule only finds the truer reason, which an
// operator's own rule cannot loosen if it is a secret.
func cloudRules() family {
	return family{
		"aws gcloud gsutil az doctl hcloud gh glab rclone restic borg terraform tofu pulumi s3cmd flyctl heroku": {judge: cloudTool},
		"vault bao pass op bw sops age ansible-vault secret-tool systemd-creds etcdctl debconf-get-selections":   asks(ReasonSecret),
	}
}

func cloudTool(c *call) {
	c.changes(ReasonEgress)
	line := strings.ToLower(strings.Join(c.args, " "))
	if namesCredential(line) || mentions(line, "decrypt login") || anyListed("configure config output keys key", c.args) {
		c.ask(ReasonSecret)
	}
}
