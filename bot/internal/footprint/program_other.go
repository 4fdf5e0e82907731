//go:build !linux

package footprint

// releaseProgram does nothing where there is no /proc to say which pages are clean.
func releaseProgram() {}
