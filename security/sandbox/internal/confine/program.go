//go:build linux && (amd64 || arm64)

package confine

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Exec confines this thread and becomes the program. It returns only on failure.
func (p Program) Exec(argv, env []string) error {
	if p.Mounts != nil {
		if err := p.Mounts.mount(); err != nil {
			return err
		}
	}
	if err := p.changeUser(); err != nil {
		return err
	}
	if !p.Trusted {
		if err := p.restrict(); err != nil {
			return err
		}
	}
	return &os.PathError{Op: "exec", Path: p.Path, Err: syscall.Exec(p.Path, argv, env)}
}

func (p Program) restrict() error {
	if err := dropPrivileges(p.capabilities()...); err != nil {
		return err
	}
	if p.Ruleset != 0 {
		syscall.CloseOnExec(p.Ruleset)
		if err := restrict(p.Ruleset); err != nil {
			return err
		}
	}
	if p.Kernel.Seccomp {
		return p.filter().install(allow)
	}
	return nil
}

// capabilities lists what root needs in order to see everything.
func (p Program) capabilities() []int {
	keep := []int{unix.CAP_DAC_READ_SEARCH, unix.CAP_SYSLOG}
	if p.Mounts == nil {
		// With mounts alone, this would open /proc/PID/root, where nothing is read-only.
		keep = append(keep, unix.CAP_SYS_PTRACE)
	}
	// Docker grants root only the wider of the two capabilities that read any file.
	if p.Sockets || !capable(unix.CAP_DAC_READ_SEARCH) {
		keep = append(keep, unix.CAP_DAC_OVERRIDE)
	}
	if p.Sockets {
		keep = append(keep, unix.CAP_NET_RAW, unix.CAP_NET_ADMIN, unix.CAP_SETUID, unix.CAP_SETGID)
	}
	return keep
}

// filter refuses the changes that Landlock does not see.
func (p Program) filter() *filter {
	f := newFilter()
	f.always(absent, unix.SYS_OPENAT2, unix.SYS_CLONE3, unix.SYS_IO_URING_SETUP) // their flags are out of a filter's sight
	onAttributes := deny
	if p.IgnoreAttributes {
		onAttributes = ignore
	}
	f.always(onAttributes, append(archAttributes(),
		unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2, unix.SYS_FCHOWN, unix.SYS_FCHOWNAT, unix.SYS_UTIMENSAT)...)
	f.always(deny, archChanges()...)
	f.always(deny,
		unix.SYS_TRUNCATE, unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_REMOVEXATTR,
		unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR, unix.SYS_OPEN_BY_HANDLE_AT,
		unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD,
		unix.SYS_PROCESS_MADVISE, unix.SYS_MIGRATE_PAGES, unix.SYS_MOVE_PAGES, unix.SYS_UNSHARE, unix.SYS_SETNS,
		unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_KEYCTL,
		unix.SYS_SHMAT, unix.SYS_SHMGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP,
		unix.SYS_SEMGET, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK,
		unix.SYS_SETSID, // whoever stops the script finds its programs by their session
	)
	f.denyBlindTruncation()
	f.when(deny, unix.SYS_CLONE, has(0, unix.CLONE_NEWUSER))
	const ipcCommand = 0xfe // hides IPC_64, and makes IPC_SET look like IPC_RMID
	f.when(deny, unix.SYS_SHMCTL, masked(1, ipcCommand, unix.IPC_RMID))
	f.when(deny, unix.SYS_MSGCTL, masked(1, ipcCommand, unix.IPC_RMID))
	f.when(deny, unix.SYS_SEMCTL, masked(2, ipcCommand, unix.IPC_RMID))
	f.denyInterference()

	const iocDirection, iocWrite, fioSetOwn = 3 << 30, 1 << 30, 0x8901
	f.when(deny, unix.SYS_IOCTL, masked(1, iocDirection, iocWrite))
	f.whenAny(deny, unix.SYS_IOCTL, 1, unix.TIOCSTI, unix.TIOCLINUX, unix.SIOCSPGRP, fioSetOwn)

	if !p.Sockets {
		// These two only ask the kernel about addresses and sockets.
		f.when(allow, unix.SYS_SOCKET, is(0, unix.AF_NETLINK), is(2, unix.NETLINK_ROUTE))
		f.when(allow, unix.SYS_SOCKET, is(0, unix.AF_NETLINK), is(2, unix.NETLINK_SOCK_DIAG))
		f.when(allow, unix.SYS_SOCKETPAIR, masked(1, socketType, unix.SOCK_STREAM))
		f.always(deny, unix.SYS_SOCKET, unix.SYS_SOCKETPAIR)
	}
	return f
}

// socketType masks the flags out of socket's second argument.
const socketType = 0xf

// denyInterference keeps a program from signalling or slowing others. It may
// still ask whether they exist, and signal its own group, as timeout does.
func (f *filter) denyInterference() {
	self := uint32(os.Getpid())
	f.when(allow, unix.SYS_KILL, is(1, 0))
	f.whenAny(allow, unix.SYS_KILL, 0, 0, self, -self)
	f.when(allow, unix.SYS_TGKILL, is(0, self))
	f.whenAny(deny, unix.SYS_FCNTL, 1, unix.F_SETOWN, unix.F_SETOWN_EX, unix.F_SETLEASE)
	f.when(allow, unix.SYS_PRLIMIT64, is(2, 0), is(2, 0).upper()) // only reads the limit
	f.when(allow, unix.SYS_SETPRIORITY, is(0, unix.PRIO_PROCESS), is(1, 0))
	const ioprioWhoProcess = 1
	f.when(allow, unix.SYS_IOPRIO_SET, is(0, ioprioWhoProcess), is(1, 0))
	byPid := []uint32{unix.SYS_PRLIMIT64, unix.SYS_SCHED_SETAFFINITY, unix.SYS_SCHED_SETSCHEDULER, unix.SYS_SCHED_SETPARAM, unix.SYS_SCHED_SETATTR}
	for _, call := range byPid {
		f.when(allow, call, is(0, 0))
	}
	f.always(deny, append(byPid,
		unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO,
		unix.SYS_PIDFD_SEND_SIGNAL, unix.SYS_SETPRIORITY, unix.SYS_IOPRIO_SET)...)
}
