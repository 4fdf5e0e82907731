//go:build linux && (amd64 || arm64)

package confine

import (
	"fmt"
	"math"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	pluginFiles    = 512
	pluginFileSize = 1 << 30
	pluginThreads  = 512
	// goAddressSpace is what the Go runtime reserves without using it, and room to spare.
	goAddressSpace = 3 << 30
)

// Exec confines this thread and becomes the program in binary, whatever its
// name leads to by now. It returns only on failure.
func (p Plugin) Exec(binary *os.File, env []string) error {
	empty, _ := syscall.BytePtrFromString("")
	argv, err := syscall.SlicePtrFromStrings([]string{binary.Name()})
	if err != nil {
		return fmt.Errorf("the plugin's name: %w", err)
	}
	envp, err := syscall.SlicePtrFromStrings(env)
	if err != nil {
		return fmt.Errorf("the plugin's environment: %w", err)
	}
	fd := binary.Fd()
	// If memory runs out all the same, the plugin goes before the server's own work.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	if err := dropPrivileges(); err != nil {
		return err
	}
	if p.Kernel.Landlock > 0 {
		if err := p.restrictFiles(int(fd)); err != nil {
			return err
		}
	}
	filter := p.filter(uint32(fd))
	if err := p.setLimits(); err != nil {
		return err
	}
	if p.Kernel.Seccomp {
		if err := filter.install(deny); err != nil {
			return err
		}
	}
	_, _, errno := unix.RawSyscall6(unix.SYS_EXECVEAT, fd, uintptr(unsafe.Pointer(empty)),
		uintptr(unsafe.Pointer(&argv[0])), uintptr(unsafe.Pointer(&envp[0])), unix.AT_EMPTY_PATH, 0)
	return fmt.Errorf("%s cannot be executed (%w): it must be a static binary (CGO_ENABLED=0) for this machine, with mode 755", binary.Name(), errno)
}

func (p Plugin) restrictFiles(binary int) error {
	rules, err := newRuleset(p.Kernel.Landlock)
	if err != nil {
		return err
	}
	defer rules.file.Close()
	if err := rules.allow(binary, accessRead|accessExecute); err != nil {
		return err
	}
	if err := rules.allowPath(os.DevNull, accessRead|accessWrite); err != nil {
		return err
	}
	for _, dir := range p.Dirs {
		if err := rules.allowPath(dir, accessOwn); err != nil {
			return err
		}
	}
	return restrict(int(rules.file.Fd()))
}

// setLimits bounds memory by RLIMIT_DATA, which counts what is writable. The Go
// runtime would not start under an RLIMIT_AS that small, so that is a backstop.
func (p Plugin) setLimits() error {
	limits := map[int]uint64{
		unix.RLIMIT_DATA: p.Memory, unix.RLIMIT_AS: 2*p.Memory + goAddressSpace,
		unix.RLIMIT_NOFILE: pluginFiles, unix.RLIMIT_FSIZE: pluginFileSize, unix.RLIMIT_CORE: 0,
	}
	if p.OwnUser { // the limit counts all of a user's threads
		limits[unix.RLIMIT_NPROC] = pluginThreads
	}
	for resource, value := range limits {
		var current unix.Rlimit
		if err := unix.Getrlimit(resource, &current); err != nil {
			return fmt.Errorf("read resource limit %d: %w", resource, err)
		}
		value = min(value, current.Max)
		if err := unix.Setrlimit(resource, &unix.Rlimit{Cur: value, Max: value}); err != nil {
			return fmt.Errorf("set resource limit %d: %w", resource, err)
		}
	}
	return nil
}

// filter allows what a Go program needs to compute, keep files and answer on a
// socket of its own.
func (p Plugin) filter(binary uint32) *filter {
	f := newFilter()
	f.denyBlindTruncation()
	f.limitMappings(uint32(min(p.Memory, math.MaxUint32)))
	f.always(allow, archBasics()...)
	f.always(allow,
		unix.SYS_FUTEX, unix.SYS_READ, unix.SYS_WRITE, unix.SYS_EPOLL_PWAIT, unix.SYS_NANOSLEEP, unix.SYS_SCHED_YIELD,
		unix.SYS_READV, unix.SYS_WRITEV, unix.SYS_PREAD64, unix.SYS_PWRITE64, unix.SYS_LSEEK, unix.SYS_CLOSE,
		unix.SYS_MMAP, unix.SYS_MUNMAP, unix.SYS_MPROTECT, unix.SYS_MADVISE, unix.SYS_MINCORE, unix.SYS_BRK,
		unix.SYS_RT_SIGACTION, unix.SYS_RT_SIGPROCMASK, unix.SYS_RT_SIGRETURN, unix.SYS_SIGALTSTACK, unix.SYS_RESTART_SYSCALL,
		unix.SYS_EPOLL_CREATE1, unix.SYS_EPOLL_CTL, unix.SYS_EPOLL_PWAIT2, unix.SYS_EVENTFD2, unix.SYS_PIPE2, unix.SYS_PPOLL,
		unix.SYS_DUP, unix.SYS_DUP3, unix.SYS_CLOCK_GETTIME, unix.SYS_CLOCK_NANOSLEEP, unix.SYS_GETTIMEOFDAY,
		unix.SYS_GETPID, unix.SYS_GETPPID, unix.SYS_GETTID, unix.SYS_GETUID, unix.SYS_GETEUID, unix.SYS_GETGID, unix.SYS_GETEGID,
		unix.SYS_GETRANDOM, unix.SYS_GETRLIMIT, unix.SYS_GETRUSAGE, unix.SYS_UNAME, unix.SYS_SCHED_GETAFFINITY,
		unix.SYS_SET_TID_ADDRESS, unix.SYS_SET_ROBUST_LIST, unix.SYS_RSEQ, unix.SYS_EXIT, unix.SYS_EXIT_GROUP,
		unix.SYS_OPENAT, unix.SYS_FSTAT, unix.SYS_STATX, unix.SYS_GETDENTS64, unix.SYS_GETCWD, unix.SYS_MKDIRAT,
		unix.SYS_UNLINKAT, unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_FTRUNCATE, unix.SYS_FSYNC, unix.SYS_FDATASYNC, unix.SYS_FLOCK,
		unix.SYS_BIND, unix.SYS_LISTEN, unix.SYS_ACCEPT4, unix.SYS_SHUTDOWN, unix.SYS_GETSOCKNAME, unix.SYS_GETPEERNAME,
		unix.SYS_GETSOCKOPT, unix.SYS_SETSOCKOPT, unix.SYS_SENDTO, unix.SYS_RECVFROM,
	)
	// Go falls back to plain reads and writes when these are absent.
	f.always(absent, unix.SYS_CLONE3, unix.SYS_COPY_FILE_RANGE, unix.SYS_SENDFILE, unix.SYS_SPLICE)
	f.when(allow, unix.SYS_SOCKET, is(0, unix.AF_UNIX), masked(1, socketType, unix.SOCK_STREAM))
	f.when(allow, unix.SYS_CLONE, has(0, unix.CLONE_THREAD))
	f.when(allow, unix.SYS_TGKILL, is(0, uint32(os.Getpid())))
	f.when(allow, unix.SYS_PRLIMIT64, is(0, 0))
	f.whenAny(allow, unix.SYS_FCNTL, 1, unix.F_GETFD, unix.F_SETFD, unix.F_GETFL, unix.F_SETFL, unix.F_DUPFD_CLOEXEC,
		unix.F_GETLK, unix.F_SETLK, unix.F_SETLKW)
	// This is how the plugin starts; Landlock lets it execute nothing else.
	f.when(allow, unix.SYS_EXECVEAT, is(0, binary), is(4, unix.AT_EMPTY_PATH))
	return f
}

// limitMappings closes the gaps in RLIMIT_DATA: it does not count shared or
// stack mappings, and lets one mapping over reserved space be of any size.
func (f *filter) limitMappings(limit uint32) {
	const length, protection, flags = 1, 2, 3
	f.when(noMemory, unix.SYS_MMAP, has(flags, unix.MAP_SHARED|unix.MAP_ANONYMOUS))
	f.when(noMemory, unix.SYS_MMAP, has(flags, unix.MAP_GROWSDOWN))
	f.when(noMemory, unix.SYS_MMAP, has(protection, unix.PROT_WRITE), above(length, limit))
	f.when(noMemory, unix.SYS_MMAP, has(protection, unix.PROT_WRITE), above(length, 0).upper())
}
