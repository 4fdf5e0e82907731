package server

import "time"

// Host is the machine's vital signs. Sizes are in bytes.
type Host struct {
	Name     string    `json:"name"`
	OS       string    `json:"os"`
	Kernel   string    `json:"kernel"`
	BootID   string    `json:"boot_id"`
	BootedAt time.Time `json:"booted_at"`
	Cores    int       `json:"cores"`
	// CPU is the share of all cores that was busy lately, in percent.
	CPU float64 `json:"cpu"`
	// Load holds the averages over 1, 5 and 15 minutes.
	Load   [3]float64 `json:"load"`
	Memory Usage      `json:"memory"`
	Swap   Usage      `json:"swap"`
	Disks  []Disk     `json:"disks"`
	// Systemd and Docker tell whether there are units and containers to ask about.
	Systemd bool `json:"systemd"`
	Docker  bool `json:"docker"`
}

// Usage is how much of something is taken.
type Usage struct {
	Used  uint64 `json:"used"`
	Total uint64 `json:"total"`
}

// Percent returns the share in use, or 0 if there is nothing to use.
func (u Usage) Percent() float64 {
	if u.Total == 0 {
		return 0
	}
	return 100 * float64(u.Used) / float64(u.Total)
}

// Disk is a local, writable filesystem. As in df's percentage, Space leaves
// out the blocks reserved for root.
type Disk struct {
	Mount  string `json:"mount"`
	Type   string `json:"type"`
	Space  Usage  `json:"space"`
	Inodes Usage  `json:"inodes"`
}

// Process is one of the busiest or largest processes.
type Process struct {
	PID  int    `json:"pid"`
	Name string `json:"name"`
	// CPU is in percent of one core, and Memory in resident bytes.
	CPU    float64 `json:"cpu"`
	Memory uint64  `json:"memory"`
}

// Unit is a systemd service, or a failed unit of another type.
type Unit struct {
	Name string `json:"name"`
	// State and Detail are systemd's active state and sub-state.
	State  string `json:"state"`
	Detail string `json:"detail"`
	// Enabled units start at boot. Triggered ones have an active timer or socket.
	Enabled   bool `json:"enabled,omitempty"`
	Triggered bool `json:"triggered,omitempty"`
}

// Container is a Docker container, running or not.
type Container struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Image   string `json:"image"`
	ImageID string `json:"image_id"`
	// State and Health use Docker's words. Health is empty without a health check.
	State     string `json:"state"`
	Health    string `json:"health,omitempty"`
	ExitCode  int    `json:"exit_code,omitempty"`
	OOMKilled bool   `json:"oom_killed,omitempty"`
	Restarts  int    `json:"restarts,omitempty"`
	// OneOff containers are meant to end, like those of "docker run --rm".
	OneOff bool `json:"one_off,omitempty"`

	Project      string   `json:"project,omitempty"`
	Service      string   `json:"service,omitempty"`
	ComposeFiles []string `json:"compose_files,omitempty"`

	Published []Published `json:"published,omitempty"`
	Addresses []string    `json:"addresses,omitempty"`
	// Routing holds only those labels and variables that send a domain here.
	Routing map[string]string `json:"routing,omitempty"`

	Privileged   bool `json:"privileged,omitempty"`
	DockerSocket bool `json:"docker_socket,omitempty"`
	HostNetwork  bool `json:"host_network,omitempty"`
}

// Published is a container's port that the host forwards.
type Published struct {
	Protocol string `json:"protocol"`
	Address  string `json:"address"`
	Port     int    `json:"port"`
	Inner    int    `json:"inner"`
}

// Package is an installed system package.
type Package struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// Backup describes the newest file at or under a path.
type Backup struct {
	Path string `json:"path"`
	// Missing is set if the path does not exist; Problem if it cannot be searched.
	Missing bool   `json:"missing,omitempty"`
	Problem string `json:"problem,omitempty"`
	// Newest is empty if there is no file.
	Newest   string    `json:"newest,omitempty"`
	Size     int64     `json:"size,omitempty"`
	Modified time.Time `json:"modified,omitzero"`
}

// Space is disk space that can be freed without losing data.
type Space struct {
	What  string `json:"what"`
	Bytes uint64 `json:"bytes"`
}
