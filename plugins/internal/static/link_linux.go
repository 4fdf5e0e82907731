package static

// #cgo LDFLAGS: -static
import "C"
