// Package sandbox runs a program under bubblewrap: with no capabilities, a
// seccomp filter, a read-only root of the system's own folders, a fresh
// workspace, no network, no inherited environment, and limits. Where that cannot
// be had it gives the reason, and runs nothing.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

// Workspace is the folder in which a program starts. It is in memory, and gone
// when the program ends.
const Workspace = "/workspace"

// DefaultDisk is [Limits.Disk] where none is set.
const DefaultDisk = 64 << 20

var (
	// ErrUnavailable comes with the reason why this machine has no sandbox.
	ErrUnavailable = errors.New("there is no sandbox on this machine")
	// ErrLimit comes with the limit for which a program was ended.
	ErrLimit = errors.New("the program was ended at its limit")
)

// Spec says what runs, and what it may see.
type Spec struct {
	// Command is looked for inside, on the PATH of Env or else in the system's folders.
	Command []string
	// Env holds NAME=value, beside a plain PATH, HOME and LANG.
	Env []string
	// ReadOnly and Writable are absolute paths of this machine, shown in the same
	// place. [Limits.Disk] does not cover them.
	ReadOnly, Writable []string
	// Hidden are folders inside those, which appear empty.
	Hidden []string
	// Dir is where the program starts, if not in [Workspace].
	Dir string
	// Network shares the machine's own, to which no egress rule then applies. It
	// is for a server that the operator says needs it.
	Network bool
	Limits  Limits
}

// Limits bound a program and all that it starts. Zero is the default.
type Limits struct {
	// Time is 30 seconds for [Run], and unlimited for [Start].
	Time time.Duration
	// Memory is in bytes, 512 MiB.
	Memory int64
	// Processes counts threads too, 128.
	Processes int
	// Disk is the size in bytes of the workspace, of /tmp and of any one file, 64 MiB.
	Disk int64
	// Output is the most bytes that [Run] takes of each stream, 256 KiB.
	Output int64
}

func (l Limits) orDefaults() Limits {
	l.Memory, l.Processes = cmp.Or(l.Memory, 512<<20), cmp.Or(l.Processes, 128)
	l.Disk, l.Output = cmp.Or(l.Disk, DefaultDisk), cmp.Or(l.Output, 256<<10)
	return l
}

func limit(of string) error { return fmt.Errorf("%w of %s", ErrLimit, of) }

// Probe says why there is no sandbox, or nil if there is one. It tries once, by
// running a program in it.
func Probe() error { return probe() }

var probe = sync.OnceValue(func() error {
	if err := try(); err != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return nil
})

// Process is a long-lived program in a sandbox.
type Process struct {
	Stdin  io.WriteCloser
	Stdout io.ReadCloser
	*running
}

// Start runs a program that talks on stdio, until it exits, ctx ends or it is
// closed. stderr may be nil.
func Start(ctx context.Context, spec Spec, stderr io.Writer) (*Process, error) {
	if err := Probe(); err != nil {
		return nil, err
	}
	// These are real pipes, so that the program's end waits for no copying.
	in, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer in.Close()
	stdout, out, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	defer out.Close()
	r, err := launch(ctx, spec, wiring{in: in, out: out, err: stderr, asSelf: len(spec.ReadOnly)+len(spec.Writable) > 0})
	if err != nil {
		return nil, errors.Join(err, stdin.Close(), stdout.Close())
	}
	return &Process{Stdin: stdin, Stdout: stdout, running: r}, nil
}

// Close ends the program and all that it started, and waits for that.
func (p *Process) Close() error {
	p.stop(context.Canceled)
	<-p.done
	_, _ = p.Stdin.Close(), p.Stdout.Close() // the caller may have closed them
	return nil
}

// wiring is what a program is connected to, and as whom.
type wiring struct {
	in       io.Reader
	out, err io.Writer
	// extra are its descriptors from 3 on.
	extra []*os.File
	// asSelf keeps even root's identity, by which a server reaches its folders.
	asSelf bool
}

type running struct {
	stop context.CancelCauseFunc
	done chan struct{}
	err  error
}

// Wait returns once the program has ended: an [ErrLimit], an [*exec.ExitError],
// the context's error, or nil.
func (r *running) Wait() error {
	<-r.done
	return r.err
}
