package action

// Preview is what an admin sees of one step before approving it. Code builds
// it, and the chat shows all of it as plain text.
type Preview struct {
	// Summary names the step in a line; Target and Dir say where it runs.
	Summary string `json:"summary"`
	Target  string `json:"target,omitempty"`
	Dir     string `json:"dir,omitempty"`
	// Command is the whole text that will run, if the step is a command.
	Command string `json:"command,omitempty"`
	// Reason says why the step is not a plain read.
	Reason string `json:"reason,omitempty"`
	// Diffs are unified diffs; Detail is other verbatim text, such as a
	// routine's task or a tool's arguments.
	Diffs  []string `json:"diffs,omitempty"`
	Detail string   `json:"detail,omitempty"`
	// Notes list backups and checks, and Warnings what could go wrong.
	Notes    []string `json:"notes,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Undo says in a sentence whether and how the step can be undone.
	Undo string `json:"undo,omitempty"`
}
