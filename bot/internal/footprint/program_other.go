//go:build !linux

package footprint

// programReleaser releases nothing where there is no /proc to say which pages are clean.
func programReleaser() func() { return func() {} }
