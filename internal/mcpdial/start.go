package mcpdial

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/interlock-guard/interlock/internal/mcpguard"
	"github.com/interlock-guard/interlock/internal/sandbox"
)

// Start runs the server until ctx ends or the session is closed. stderr may be nil.
func (l *Launch) Start(ctx context.Context, stderr io.Writer) (*mcpguard.Upstream, error) {
	if l.bare != nil {
		return l.startBare(ctx, stderr)
	}
	process, err := sandbox.Start(ctx, l.Spec, stderr)
	if err != nil {
		return nil, err
	}
	upstream, err := mcpguard.Connect(ctx, mcpguard.Pipe(process.Stdout, process.Stdin, process))
	if err != nil {
		return nil, errors.Join(err, process.Close())
	}
	return upstream, nil
}

func (l *Launch) startBare(ctx context.Context, stderr io.Writer) (*mcpguard.Upstream, error) {
	cmd := exec.CommandContext(ctx, l.bare[0], l.bare[1:]...)
	cmd.Env, cmd.Stderr = append(foreignEnv(), l.Spec.Env...), stderr
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return mcpguard.Connect(ctx, mcpguard.Pipe(stdout, stdin, bareProcess{cmd, stdin}))
}

// grace is how long a server outside the sandbox has to end by itself.
const grace = 5 * time.Second

type bareProcess struct {
	cmd   *exec.Cmd
	stdin io.Closer
}

func (p bareProcess) Close() error {
	_ = p.stdin.Close() // it may have ended
	defer time.AfterFunc(grace, func() { _ = p.cmd.Process.Kill() }).Stop()
	return p.cmd.Wait()
}

// foreignEnv is this process's environment without keys, secrets or settings of Interlock.
func foreignEnv() []string {
	key := os.Getenv("INTERLOCK_KEY")
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "INTERLOCK_") || key != "" && strings.Contains(variable, key)
	})
}
