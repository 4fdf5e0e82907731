package runner

import "context"

// Changer is a Machine that can also await its detached runs.
type Changer interface {
	Machine
	Awaiter
}

// Split is one machine whose reads and changes take different ways to it.
type Split struct {
	Reads   Machine
	Changes Changer
}

// Run implements Machine.
func (s Split) Run(ctx context.Context, request Request) (Result, error) {
	if request.Mode == Read {
		return s.Reads.Run(ctx, request)
	}
	return s.Changes.Run(ctx, request)
}

// Await implements Awaiter.
func (s Split) Await(ctx context.Context, request Request) (Result, error) {
	return s.Changes.Await(ctx, request)
}
