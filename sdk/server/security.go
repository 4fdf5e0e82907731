package server

import "time"

// Account is a local user.
type Account struct {
	Name  string `json:"name"`
	UID   int    `json:"uid"`
	Shell string `json:"shell"`
	// CanLogIn is false if the shell turns people away.
	CanLogIn bool `json:"can_log_in,omitempty"`
	// Groups lists only those that lead to root, such as sudo and docker.
	Groups []string `json:"groups,omitempty"`
	Keys   []Key    `json:"keys,omitempty"`
	// KeysHidden is set if Pipe may not read the account's authorised keys.
	KeysHidden bool `json:"keys_hidden,omitempty"`
}

// Key is an authorised SSH key.
type Key struct {
	Type        string `json:"type"`
	Fingerprint string `json:"fingerprint"`
	Comment     string `json:"comment,omitempty"`
	File        string `json:"file"`
}

// CronJob is a line of a crontab, or a script in a directory like cron.daily.
type CronJob struct {
	File     string `json:"file"`
	User     string `json:"user"`
	Schedule string `json:"schedule"`
	// Program is the command without its arguments; Digest changes with them.
	Program string `json:"program"`
	Digest  string `json:"digest"`
}

// ConfigFile is a file of settings whose changes are worth knowing about.
type ConfigFile struct {
	Path string `json:"path"`
	// Kind is "sshd", "sudoers", "pam", "preload", "proxy", "compose" or "system".
	Kind string `json:"kind"`
	// Digest changes with the content. It is empty if Pipe may not read the file.
	Digest string `json:"digest,omitempty"`
}

// Origin is what last changed a file.
type Origin string

// The origins.
const (
	OriginUnknown Origin = ""
	OriginPackage Origin = "package"
	OriginPipe    Origin = "pipe"
)

// Since selects what happened at or after a time.
type Since struct {
	Since time.Time `json:"since"`
}

// Logins is what the SSH server logged.
type Logins struct {
	// Source is "journald" or a file's path, and empty without an SSH server.
	Source string `json:"source,omitempty"`
	// Failures counts failed attempts by address.
	Failures map[string]int `json:"failures,omitempty"`
	Accepted []Login        `json:"accepted,omitempty"`
}

// Login is a successful SSH log-in.
type Login struct {
	At      time.Time `json:"at"`
	User    string    `json:"user"`
	Address string    `json:"address"`
	// Method is sshd's word, such as "publickey" or "password".
	Method string `json:"method"`
	// FailuresBefore counts the address's earlier failures in this answer.
	FailuresBefore int `json:"failures_before,omitempty"`
}

// Posture holds the facts that a security audit needs beyond the other queries.
type Posture struct {
	// Family is "debian", "rhel", "alpine" or empty.
	Family string `json:"family,omitempty"`
	// SSH is nil without an SSH server.
	SSH *SSH `json:"ssh,omitempty"`
	// Firewall, BanTool and TimeSync name what is at work, or are empty.
	Firewall    string `json:"firewall,omitempty"`
	BanTool     string `json:"ban_tool,omitempty"`
	TimeSync    string `json:"time_sync,omitempty"`
	AutoUpdates bool   `json:"auto_updates,omitempty"`
	// EmptyPasswords names accounts; OpenEnvFiles are .env files that anyone may read.
	EmptyPasswords []string `json:"empty_passwords,omitempty"`
	OpenEnvFiles   []string `json:"open_env_files,omitempty"`
	// Unknown gives the reason for each fact that could not be established,
	// under "ssh", "firewall", "passwords" or "updates".
	Unknown map[string]string `json:"unknown,omitempty"`
}

// SSH is the SSH server's settings, outside any Match block.
type SSH struct {
	Ports     []int  `json:"ports"`
	Passwords bool   `json:"passwords"`
	Keys      bool   `json:"keys"`
	RootLogin string `json:"root_login"`
	// DropIns is set if sshd_config includes sshd_config.d.
	DropIns bool `json:"drop_ins"`
}

// Updates counts the package updates that the last refresh of the lists offers.
type Updates struct {
	Pending  int `json:"pending"`
	Security int `json:"security"`
}

// Reboot tells whether updates wait for a reboot.
type Reboot struct {
	// Since is zero if none does.
	Since time.Time `json:"since,omitzero"`
}
