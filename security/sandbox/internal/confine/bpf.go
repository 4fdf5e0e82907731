//go:build linux && (amd64 || arm64)

package confine

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The filters are assembled here rather than by go-seccomp-bpf, which gives
// foreign architectures the default action and cannot mask an argument.

// action is a seccomp return value.
type action uint32

const (
	allow    action = unix.SECCOMP_RET_ALLOW
	deny            = unix.SECCOMP_RET_ERRNO | action(unix.EPERM)
	ignore   action = unix.SECCOMP_RET_ERRNO // with the error number 0
	absent          = unix.SECCOMP_RET_ERRNO | action(unix.ENOSYS)
	noMemory        = unix.SECCOMP_RET_ERRNO | action(unix.ENOMEM)
)

// Offsets in struct seccomp_data, on little-endian machines.
const (
	offsetCall = 0
	offsetArch = 4
	offsetArgs = 16
)

// firstUnknownCall is setxattrat. It and all later calls, x32's included, were
// not weighed for the deny-list, so they read as absent.
const firstUnknownCall = 463

// test compares 32 bits of an argument, after masking, with a value.
type test struct {
	offset, mask, value uint32
	jump                uint16
}

// is tests an argument that the kernel reads as 32 bits.
func is(arg, value uint32) test { return masked(arg, ^uint32(0), value) }

func masked(arg, mask, value uint32) test {
	return test{offset: offsetArgs + 8*arg, mask: mask, value: value, jump: unix.BPF_JEQ}
}

func has(arg, bits uint32) test { return masked(arg, bits, bits) }

func above(arg, value uint32) test {
	return test{offset: offsetArgs + 8*arg, mask: ^uint32(0), value: value, jump: unix.BPF_JGT}
}

// upper moves a test to the argument's upper 32 bits.
func (t test) upper() test {
	t.offset += 4
	return t
}

// filter is a list of rules, of which the first to match decides.
type filter struct {
	code []unix.SockFilter
}

func newFilter() *filter {
	f := &filter{}
	f.load(offsetArch)
	f.emit(unix.BPF_JMP|unix.BPF_JEQ, auditArch, 1, 0)
	f.emit(unix.BPF_RET, unix.SECCOMP_RET_KILL_PROCESS, 0, 0)
	f.load(offsetCall)
	f.emit(unix.BPF_JMP|unix.BPF_JGE, firstUnknownCall, 0, 1)
	f.emit(unix.BPF_RET, uint32(absent), 0, 0)
	return f
}

func (f *filter) emit(code uint16, k uint32, ifTrue, ifFalse int) {
	f.code = append(f.code, unix.SockFilter{Code: code, K: k, Jt: uint8(ifTrue), Jf: uint8(ifFalse)})
}

func (f *filter) load(offset uint32) { f.emit(unix.BPF_LD|unix.BPF_W|unix.BPF_ABS, offset, 0, 0) }

// always decides up to 255 calls whatever their arguments.
func (f *filter) always(then action, calls ...uint32) {
	if len(calls) == 0 {
		return
	}
	for i, call := range calls[:len(calls)-1] {
		f.emit(unix.BPF_JMP|unix.BPF_JEQ, call, len(calls)-1-i, 0)
	}
	f.emit(unix.BPF_JMP|unix.BPF_JEQ, calls[len(calls)-1], 0, 1)
	f.emit(unix.BPF_RET, uint32(then), 0, 0)
}

// when decides a call whose arguments pass all the tests.
func (f *filter) when(then action, call uint32, tests ...test) {
	const perTest = 3
	f.emit(unix.BPF_JMP|unix.BPF_JEQ, call, 0, perTest*len(tests)+2)
	for i, t := range tests {
		f.load(t.offset)
		f.emit(unix.BPF_ALU|unix.BPF_AND, t.mask, 0, 0)
		f.emit(unix.BPF_JMP|t.jump, t.value, 0, perTest*(len(tests)-1-i)+1)
	}
	f.emit(unix.BPF_RET, uint32(then), 0, 0)
	f.load(offsetCall)
}

// whenAny decides a call whose argument has one of the values.
func (f *filter) whenAny(then action, call, arg uint32, values ...uint32) {
	f.emit(unix.BPF_JMP|unix.BPF_JEQ, call, 0, len(values)+3)
	f.load(offsetArgs + 8*arg)
	f.always(then, values...)
	f.load(offsetCall)
}

// denyBlindTruncation refuses O_TRUNC without write access, which Landlock lets
// through before ABI 3.
func (f *filter) denyBlindTruncation() {
	for call, arg := range openCalls() {
		f.when(deny, call, masked(arg, unix.O_TRUNC|unix.O_ACCMODE, unix.O_TRUNC))
		f.when(deny, call, has(arg, unix.O_TRUNC|unix.O_ACCMODE))
	}
}

// install puts the filter on this thread, with an action for unmatched calls.
func (f *filter) install(otherwise action) error {
	f.emit(unix.BPF_RET, uint32(otherwise), 0, 0)
	program := unix.SockFprog{Len: uint16(len(f.code)), Filter: &f.code[0]}
	_, _, errno := unix.RawSyscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return fmt.Errorf("install the seccomp filter: %w", errno)
	}
	return nil
}
