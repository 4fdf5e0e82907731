package targets

import "github.com/pipe-chatops/pipe/bot/internal/action"

// Check returns an error unless work can be sent to that name. It contacts nothing.
func (f *Fleet) Check(name string) error {
	if name == action.HostTarget {
		return nil
	}
	_, err := f.load(name)
	return err
}
