package config

// Targets says how other servers are reached. The targets themselves are files in the data directory.
type Targets struct {
	// SSHConfig replaces ~/.ssh/config and the system's, as ssh -F does.
	SSHConfig string `toml:"ssh_config" as:"path"`
}
