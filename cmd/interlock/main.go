// Command interlock is a security pipeline for LLM agents.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/engine"
	"github.com/interlock-guard/interlock/services"
)

// commands has a file each. A command's Run method may take a context.Context
// and a config.Config.
type commands struct {
	Demo       demoCmd       `cmd:"" help:"Play the refund story against the real services, and verify the lake."`
	Up         upCmd         `cmd:"" help:"Run everything, on embedded NATS and ClickHouse."`
	Run        runCmd        `cmd:"" help:"Run one service on INTERLOCK_NATS_URL and INTERLOCK_CLICKHOUSE_URL."`
	Cluster    clusterCmd    `cmd:"" help:"Make the secrets and the streams of a cluster."`
	NATSConfig natsConfigCmd `cmd:"" name:"nats-config" help:"Print the accounts that a NATS cluster's file needs, for the user in INTERLOCK_NATS_URL."`
	Scan       scanCmd       `cmd:"" help:"Look for injection, secrets and personal data in files or standard input, with no server."`

	Doctor  doctorCmd  `cmd:"" help:"Check bus, lake, clock, disk, keys and sandbox, and say how to mend each."`
	Backup  backupCmd  `cmd:"" help:"Copy a stopped instance's data folder, keys included, into one file."`
	Restore restoreCmd `cmd:"" help:"Make a new data folder from a backup."`

	Console   consoleCmd   `cmd:"" help:"Print a link that signs in to the console once, as your key."`
	Key       keyCmd       `cmd:"" help:"Create, list and revoke API keys."`
	Policy    policyCmd    `cmd:"" help:"Check, test, apply and roll back policies."`
	Approvals approvalsCmd `cmd:"" help:"List, show and answer approvals."`
	Actions   actionsCmd   `cmd:"" help:"List and resolve actions whose outcome is unknown."`

	MCP       mcpCmd       `cmd:"" name:"mcp" help:"Guard a local MCP server for a client on stdio, with an agent key."`
	Inventory inventoryCmd `cmd:"" help:"List servers, executables, tools, skills and models, with digests and last use."`
	Pin       pinCmd       `cmd:"" help:"Review and accept tools and executables that have changed."`

	Kill     killCmd     `cmd:"" help:"Flip a kill switch."`
	Resume   resumeCmd   `cmd:"" help:"Lift a kill switch or a tripped breaker."`
	Switches switchesCmd `cmd:"" help:"List kill switches and tripped breakers."`

	Quarantine quarantineCmd `cmd:"" help:"Drop a source's items, and the memories written under it, until it is resumed."`
	Memory     memoryCmd     `cmd:"" help:"List, correct and delete a user's memories."`
	Erase      eraseCmd      `cmd:"" help:"Make a user's content unrecoverable."`
	Original   originalCmd   `cmd:"" help:"Read an event as it was sent, where the policy kept it."`

	Search searchCmd `cmd:"" help:"List or count the records that match filters."`
	Trace  traceCmd  `cmd:"" help:"Show a session from intent to output."`
	Impact impactCmd `cmd:"" help:"Find the sessions that read a source or saw a value, and what they did next."`
	Export exportCmd `cmd:"" help:"Write records as JSON Lines, CSV or OCSF."`
	Query  queryCmd  `cmd:"" help:"Run read-only SQL on the lake, as the instance's admin."`
	Verify verifyCmd `cmd:"" help:"Check the lake. Exit 0: intact; 1: tampered with; 2: could not check."`
	Prove  proveCmd  `cmd:"" help:"Write the proof of one record, or check such a proof offline."`
	Audit  auditCmd  `cmd:"" help:"Show the lake's state, export checkpoints and rotate the signing key."`
}

// Exit codes. 1 always means that a check ran and failed, so that a script can
// tell tampering or a failed test from not having been able to look.
const (
	exitFailed = 1
	exitError  = 2
)

// failure is the error of a check that ran and failed.
type failure struct{ error }

// heapFloor is never touched, so it takes no memory, but the collector counts it.
// The MCP SDK takes a new 32 KiB buffer for each value that it decodes, which
// on a small heap would start a collection every few calls.
const heapFloor = 32 << 20

func main() {
	engine.RunChild()
	err := run(os.Args[1:])
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "interlock:", err)
	if _, failed := errors.AsType[failure](err); failed {
		os.Exit(exitFailed)
	}
	os.Exit(exitError)
}

func run(args []string) error {
	floor := make([]byte, heapFloor)
	defer runtime.KeepAlive(floor)
	parser := kong.Must(&commands{}, kong.Name("interlock"), kong.Description("A security pipeline for LLM agents."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.Vars{"services": strings.Join(services.Names(), ", ")})
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err != nil {
		return fmt.Errorf("%w; see --help", err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	cfg, err := config.Load(ctx)
	if err != nil {
		return err
	}
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: cfg.LogLevel})))
	command.BindTo(ctx, (*context.Context)(nil))
	return command.Run(cfg)
}
