package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/term"

	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/mcpdial"
	"github.com/interlock-guard/interlock/internal/mcpguard"
	"github.com/interlock-guard/interlock/internal/sandbox"
)

// localServer holds the flags of a command that starts an MCP server.
type localServer struct {
	Read      []string `placeholder:"PATH" sep:"none" help:"Let the server read this too."`
	Write     []string `placeholder:"PATH" sep:"none" help:"Let the server change this too."`
	Env       []string `placeholder:"NAME[=VALUE]" sep:"none" help:"Give the server this variable. It inherits none."`
	Network   bool     `help:"Let the server use the network, unfiltered."`
	NoSandbox bool     `help:"Run the server with all your rights, and all your variables but Interlock's. Its calls are still gated."`
}

func (s localServer) prepare(ctx context.Context, cfg config.Config, command []string) (*mcpdial.Launch, error) {
	local := mcpdial.Local{Command: command, Read: s.Read, Write: s.Write, Network: s.Network, Bare: s.NoSandbox, Data: cfg.Data}
	for _, variable := range s.Env {
		name, value, given := strings.Cut(variable, "=")
		if !given {
			value = os.Getenv(name)
		}
		if strings.HasPrefix(name, "INTERLOCK_") || cfg.Key != "" && strings.Contains(value, cfg.Key) {
			return nil, fmt.Errorf("--env %s: a server is never given Interlock's key or settings", name)
		}
		local.Env = append(local.Env, name+"="+value)
	}
	launch, err := local.Prepare(ctx)
	if errors.Is(err, sandbox.ErrUnavailable) {
		err = fmt.Errorf("%w; with --no-sandbox the server runs unconfined", err)
	}
	return launch, err
}

func (s localServer) start(ctx context.Context, launch *mcpdial.Launch) (*mcpguard.Upstream, error) {
	upstream, err := launch.Start(ctx, os.Stderr)
	switch {
	case err == nil:
		return upstream, nil
	case s.NoSandbox:
		return nil, fmt.Errorf("the server did not start: %w", err)
	}
	return nil, fmt.Errorf("the server did not start: %w\nIts sandbox has only its code and the paths in its arguments; widen it with --read, --write, --env or --network", err)
}

// afterDashes drops the "--" that the parser leaves in front of a command.
func afterDashes(command []string) []string {
	if len(command) > 0 && command[0] == "--" {
		return command[1:]
	}
	return command
}

type mcpCmd struct {
	localServer
	Server  string   `placeholder:"NAME" help:"The server's name in the policy, for kill switches and for tools named SERVER.TOOL."`
	Data    string   `placeholder:"DIR" help:"The data folder whose local.json names the gateway (default: INTERLOCK_DATA)."`
	Command []string `arg:"" passthrough:"partial" help:"The server, after --. It may change the folders, and read the files, that its arguments name."`
}

func (c mcpCmd) Run(ctx context.Context, cfg config.Config) error {
	if cfg.Key == "" {
		return errors.New("set INTERLOCK_KEY to an agent key: interlock key create --name NAME --role agent --tenant TENANT")
	}
	cfg.Data = cmp.Or(c.Data, cfg.Data)
	client, err := remote{}.client(cfg)
	if err != nil {
		return err
	}
	// A wrong key or address shows before anything is started.
	relay := mcpguard.Relay{Client: client, Origin: mcpguard.Origin{Server: c.Server}}
	if _, err := relay.Offer(ctx, mcpguard.Offer{}); err != nil {
		return err
	}
	launch, err := c.prepare(ctx, cfg, afterDashes(c.Command))
	if err != nil {
		return err
	}
	relay.Origin.Executable = launch.Executable
	upstream, err := c.start(ctx, launch)
	if err != nil {
		return err
	}
	defer upstream.Close()
	serving, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		_ = upstream.Wait()
		stop(errors.New("the server has ended"))
	}()
	guard, err := mcpguard.New(serving, relay, upstream)
	if err != nil {
		return err
	}
	_ = guard.Server.Run(serving, clientOnStdio()) // it ends when the client has gone
	if ctx.Err() != nil {
		return nil // a signal is no failure
	}
	return context.Cause(serving)
}

// clientOnStdio also puts the process on one thread. A call passes through a dozen
// goroutines in turn, and waking a thread for each costs more than their work.
func clientOnStdio() mcp.Transport {
	// A read that blocked would keep that thread. A terminal is the shell's too, and stays as it is.
	if term.IsTerminal(syscall.Stdin) || syscall.SetNonblock(syscall.Stdin, true) != nil {
		return &mcp.StdioTransport{}
	}
	runtime.GOMAXPROCS(1)
	// Both are opened anew, since they may be one socket.
	return &mcp.IOTransport{Reader: os.NewFile(uintptr(syscall.Stdin), "stdin"), Writer: os.NewFile(uintptr(syscall.Stdout), "stdout")}
}
