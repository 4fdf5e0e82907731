// Package static makes the plugin that imports it a static binary, which the
// sandbox requires. With CGO_ENABLED=0 it is one anyway; this is for a plain
// `go install` on a machine with a C compiler.
package static
