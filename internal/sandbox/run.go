package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"
)

// ferry runs a command between unpacking the workspace from descriptor 3 and
// packing it to 4. So the workspace can be in memory, where its size is limited.
const ferry = `tar -xf - <&3 || exit 125
"$@" 3<&- 4>&- || exit
tar --hard-dereference -cf - . >&4 || exit 125`

// slots bound the programs that [Run] has going, and so their memory.
var slots = make(chan struct{}, max(4, 2*runtime.NumCPU()))

// Outcome is how a program ended.
type Outcome struct {
	ExitCode       int
	Stdout, Stderr []byte
	// Files are the workspace at the end, if the program exited with 0.
	Files Files
}

// Run runs a program to its end, in a workspace that holds files. A program that
// fails is no error. With an [ErrLimit], the outcome has the output so far.
func Run(ctx context.Context, spec Spec, stdin []byte, files Files) (Outcome, error) {
	if err := Probe(); err != nil {
		return Outcome{}, err
	}
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-ctx.Done():
		return Outcome{}, context.Cause(ctx)
	}
	spec.Command, spec.Dir = append([]string{"/bin/sh", "-c", ferry, "sh"}, spec.Command...), Workspace
	spec.Limits = spec.Limits.orDefaults()
	spec.Limits.Time = cmp.Or(spec.Limits.Time, 30*time.Second)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	inbound, packing, err := os.Pipe()
	if err != nil {
		return Outcome{}, err
	}
	unpacking, outbound, err := os.Pipe()
	if err != nil {
		return Outcome{}, errors.Join(err, inbound.Close(), packing.Close())
	}
	var o Outcome
	var ferrying sync.WaitGroup
	ferrying.Go(func() {
		defer packing.Close()
		_ = files.pack(packing) // tar fails if this does
	})
	ferrying.Go(func() {
		defer unpacking.Close()
		var err error
		if o.Files, err = unpack(unpacking, spec.Limits.Disk); err != nil {
			stop(err)
			return
		}
		_, _ = io.Copy(io.Discard, unpacking) // tar's padding
	})
	stdout, stderr := &capped{left: spec.Limits.Output, stop: stop}, &capped{left: spec.Limits.Output, stop: stop}
	r, err := launch(ctx, spec, wiring{in: bytes.NewReader(stdin), out: stdout, err: stderr, extra: []*os.File{inbound, outbound}})
	_, _ = inbound.Close(), outbound.Close() // the program has its own
	if err == nil {
		err = r.Wait()
	}
	ferrying.Wait()
	o.Stdout, o.Stderr = stdout.kept, stderr.kept
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		o.Files, o.ExitCode = nil, -1
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		o.ExitCode, err = exit.ExitCode(), nil
	}
	return o, err
}

// capped keeps output, and ends the program when there is too much.
type capped struct {
	kept []byte
	left int64
	stop context.CancelCauseFunc
}

func (c *capped) Write(p []byte) (int, error) {
	fits := min(int64(len(p)), c.left)
	c.kept, c.left = append(c.kept, p[:fits]...), c.left-fits
	if fits < int64(len(p)) {
		c.stop(limit("output"))
	}
	return len(p), nil
}
