package server

// QueryWorkshop tells where projects are built, and with what.
const QueryWorkshop Query[Workshop] = "workshop"

// Workshop describes the directory in which Pipe builds projects.
type Workshop struct {
	Dir string `json:"dir"`
	// Autonomy is off if all work there must ask.
	Autonomy bool `json:"autonomy"`
	// Images maps node, python, go, php, static and shell to the image that runs them.
	Images map[string]string `json:"images"`
	// MemoryMB, CPUs and Processes limit each container.
	MemoryMB  int     `json:"memory_mb"`
	CPUs      float64 `json:"cpus"`
	Processes int     `json:"processes"`
	// NoDocker says in a sentence why containers cannot run, and is empty if they can.
	NoDocker string `json:"no_docker,omitempty"`
}
