package classify

// PrivatePaths lists the places of Pipe's own configuration and data, the
// standard ones included, for a sandbox to hide.
func (f Facts) PrivatePaths() []string { return newJudge(f).privatePaths() }
