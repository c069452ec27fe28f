package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"
)

const nobody = 65534

// system is all that a program sees of the machine. Of /etc it has only what
// finds libraries and commands.
var system = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime"}

// networking is what a program needs besides, to find hosts and trust them.
var networking = []string{"/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/ssl/certs", "/etc/pki/tls/certs", "/etc/pki/ca-trust"}

func try() error {
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		return errors.New("this kernel does not list a process's children, so limits cannot be kept")
	}
	var said bytes.Buffer
	r, err := launch(context.Background(), Spec{Command: []string{"true"}, Limits: Limits{Time: time.Minute}}, wiring{err: &said})
	if err != nil {
		return err
	}
	if err := r.Wait(); err != nil {
		return fmt.Errorf("bubblewrap 0.8 or later must be allowed to make user namespaces (%w: %s)", err, bytes.TrimSpace(said.Bytes()))
	}
	return nil
}

func launch(ctx context.Context, spec Spec, s wiring) (*running, error) {
	spec.Limits = spec.Limits.orDefaults()
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, errors.New("bwrap is not on the PATH; install the package bubblewrap")
	}
	args, err := arguments(spec, 3+len(s.extra))
	if err != nil {
		return nil, err
	}
	filter, err := filterFile()
	if err != nil {
		return nil, err
	}
	defer filter.Close()

	ctx, stop := context.WithCancelCause(ctx)
	cmd := exec.CommandContext(ctx, bwrap, args...)
	// The values go by the environment, since anyone can read a command line.
	cmd.Env = append([]string{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=/tmp", "LANG=C.UTF-8"}, spec.Env...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = "/", s.in, s.out, s.err, slices.Concat(s.extra, []*os.File{filter})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return killTree(cmd.Process) }
	cmd.WaitDelay = 5 * time.Second
	// The kernel does not hold root to a limit on processes.
	if os.Geteuid() == 0 && !s.asSelf {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	r := &running{stop: stop, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The sandbox dies with the thread that started it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(r.done)
		defer stop(nil)
		err := cmd.Start()
		if started <- err; err != nil {
			return
		}
		go watch(ctx, cmd.Process.Pid, spec.Limits, stop)
		if r.err = cmd.Wait(); ctx.Err() != nil {
			r.err = context.Cause(ctx)
		}
	}()
	return r, <-started
}

func arguments(spec Spec, filter int) ([]string, error) {
	if len(spec.Command) == 0 {
		return nil, errors.New("the command is empty")
	}
	args := []string{
		"--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--die-with-parent", "--new-session",
		"--uid", strconv.Itoa(nobody), "--gid", strconv.Itoa(nobody), "--hostname", "sandbox", "--seccomp", strconv.Itoa(filter),
		"--proc", "/proc", "--dev", "/dev",
	}
	shown := system
	if spec.Network {
		args, shown = append(args, "--share-net"), slices.Concat(system, networking)
	}
	for _, path := range shown {
		args = append(args, "--ro-bind-try", path, path)
	}
	l := spec.Limits
	for _, path := range []string{Workspace, "/tmp", "/dev/shm"} {
		args = append(args, "--size", strconv.FormatInt(l.Disk, 10), "--tmpfs", path)
	}
	// In this order a folder comes before those inside it, and so hides none.
	for _, path := range slices.Sorted(slices.Values(slices.Concat(spec.ReadOnly, spec.Writable))) {
		if _, err := os.Stat(path); err != nil || !filepath.IsAbs(path) || filepath.Clean(path) == "/" {
			return nil, fmt.Errorf("%s cannot be shown in the sandbox: it must be an absolute path that exists, and not the root", path)
		}
		bind := "--bind"
		if slices.Contains(spec.ReadOnly, path) {
			bind = "--ro-bind"
		}
		args = append(args, bind, path, path)
	}
	for _, path := range spec.Hidden {
		args = append(args, "--tmpfs", path, "--remount-ro", path)
	}
	args = append(args, "--remount-ro", "/proc", "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", cmp.Or(spec.Dir, Workspace), "--",
		// The limit is on data and not on address space, of which node reserves gigabytes.
		"/usr/bin/prlimit", "--core=0", "--nofile=1024", fmt.Sprint("--data=", l.Memory), fmt.Sprint("--nproc=", l.Processes), fmt.Sprint("--fsize=", l.Disk), "--")
	return append(args, spec.Command...), nil
}
