package sandbox

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// Offsets in struct seccomp_data. An argument's is that of its low half.
const (
	atNumber = 0
	atArch   = 4
	atFirst  = 16
	atSecond = 24
)

const (
	allow     = unix.SECCOMP_RET_ALLOW
	forbidden = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	missing   = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	// x32 marks the calls of another ABI, which has numbers of its own.
	x32        = 0x40000000
	namespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP
)

var architectures = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}

// forbiddenCalls reach into other processes, mounts or the kernel itself.
var forbiddenCalls = []uint32{
	unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD,
	unix.SYS_UNSHARE, unix.SYS_SETNS, unix.SYS_CHROOT, unix.SYS_PIVOT_ROOT, unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_MOUNT_SETATTR,
	unix.SYS_OPEN_TREE, unix.SYS_MOVE_MOUNT, unix.SYS_FSOPEN, unix.SYS_FSCONFIG, unix.SYS_FSMOUNT, unix.SYS_FSPICK, unix.SYS_OPEN_BY_HANDLE_AT,
	unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG,
	unix.SYS_INIT_MODULE, unix.SYS_FINIT_MODULE, unix.SYS_DELETE_MODULE, unix.SYS_KEXEC_LOAD, unix.SYS_REBOOT,
	unix.SYS_SWAPON, unix.SYS_SWAPOFF, unix.SYS_ACCT, unix.SYS_QUOTACTL,
}

// missingCalls hide their arguments from the filter, or hold memory that no
// limit sees. Libraries that find them missing use older calls.
var missingCalls = []uint32{
	unix.SYS_CLONE3, unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER,
	unix.SYS_MEMFD_CREATE, unix.SYS_SHMGET, unix.SYS_MSGGET, unix.SYS_SEMGET,
}

func filter(arch uint32) []bpf.Instruction {
	load := func(at uint32) bpf.Instruction { return bpf.LoadAbsolute{Off: at, Size: 4} }
	var program []bpf.Instruction
	add := func(instructions ...bpf.Instruction) { program = append(program, instructions...) }
	answerIf := func(test bpf.JumpTest, value, answer uint32) []bpf.Instruction {
		return []bpf.Instruction{bpf.JumpIf{Cond: test, Val: value, SkipFalse: 1}, bpf.RetConstant{Val: answer}}
	}
	// byArgument answers one call by the first test that holds of an argument.
	byArgument := func(call, at, otherwise uint32, tests ...[]bpf.Instruction) {
		body := slices.Concat(tests...)
		add(bpf.JumpIf{Cond: bpf.JumpEqual, Val: call, SkipFalse: uint8(len(body) + 2)}, load(at))
		add(append(body, bpf.RetConstant{Val: otherwise})...)
	}

	add(load(atArch))
	add(answerIf(bpf.JumpNotEqual, arch, unix.SECCOMP_RET_KILL_PROCESS)...)
	add(load(atNumber))
	add(answerIf(bpf.JumpGreaterOrEqual, x32, missing)...)
	for _, call := range forbiddenCalls {
		add(answerIf(bpf.JumpEqual, call, forbidden)...)
	}
	for _, call := range missingCalls {
		add(answerIf(bpf.JumpEqual, call, missing)...)
	}
	byArgument(unix.SYS_CLONE, atFirst, allow, answerIf(bpf.JumpBitsSet, namespaces, forbidden))
	byArgument(unix.SYS_IOCTL, atSecond, allow, answerIf(bpf.JumpEqual, unix.TIOCSTI, forbidden), answerIf(bpf.JumpEqual, unix.TIOCLINUX, forbidden))
	// The empty network namespace confines these families. It would not confine
	// vsock, or a Unix socket in a folder that is shown, which even one of a pair
	// could send datagrams to.
	byArgument(unix.SYS_SOCKET, atFirst, forbidden,
		answerIf(bpf.JumpEqual, unix.AF_INET, allow), answerIf(bpf.JumpEqual, unix.AF_INET6, allow), answerIf(bpf.JumpEqual, unix.AF_NETLINK, allow))
	byArgument(unix.SYS_SOCKETPAIR, atSecond, allow, answerIf(bpf.JumpBitsSet, unix.SOCK_DGRAM, forbidden))
	return append(program, bpf.RetConstant{Val: allow})
}

// filterFile is a pipe from which bubblewrap reads the filter.
func filterFile() (*os.File, error) {
	arch, known := architectures[runtime.GOARCH]
	if !known {
		return nil, fmt.Errorf("there is no seccomp filter for %s", runtime.GOARCH)
	}
	raw, err := bpf.Assemble(filter(arch))
	if err != nil {
		return nil, err
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	// The filter is smaller than the least that a pipe holds.
	if err := errors.Join(binary.Write(w, binary.NativeEndian, raw), w.Close()); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}
