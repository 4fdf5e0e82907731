package runner

import "errors"

// Kill ends a detached run on a machine that has a Kill method like Local's.
func Kill(machine Machine, job string) error {
	killer, ok := machine.(interface{ Kill(job string) })
	if !ok {
		return errors.New("Pipe cannot stop a background job on that machine. It will report when the job ends.")
	}
	killer.Kill(job)
	return nil
}

// Forget removes a finished run's unredacted output from a machine that has a
// Forget method like Local's. What it misses is pruned with age.
func Forget(machine Machine, job string) {
	if forgetter, ok := machine.(interface{ Forget(job string) error }); ok {
		_ = forgetter.Forget(job)
	}
}
