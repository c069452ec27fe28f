// Command interlock is a security pipeline for LLM agents.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/engine"
	"github.com/interlock-guard/interlock/services"
)

// commands has a file each. A command's Run method may take a context.Context
// and a config.Config.
type commands struct {
	Version kong.VersionFlag `help:"Print the version."`

	Demo       demoCmd       `cmd:"" group:"run" help:"Play the refund story against the real services, and verify the lake."`
	Up         upCmd         `cmd:"" group:"run" help:"Run everything, on embedded NATS and ClickHouse."`
	Run        runCmd        `cmd:"" group:"run" help:"Run one service on INTERLOCK_NATS_URL and INTERLOCK_CLICKHOUSE_URL."`
	Cluster    clusterCmd    `cmd:"" group:"run" help:"Make the secrets and the streams of a cluster."`
	NATSConfig natsConfigCmd `cmd:"" group:"run" name:"nats-config" help:"Print the accounts that a NATS cluster's file needs, for the user in INTERLOCK_NATS_URL."`
	Doctor     doctorCmd     `cmd:"" group:"run" help:"Check bus, lake, clock, disk, keys and sandbox, and say how to mend each."`
	Backup     backupCmd     `cmd:"" group:"run" help:"Copy a stopped instance's data folder, keys included, into one file."`
	Restore    restoreCmd    `cmd:"" group:"run" help:"Make a new data folder from a backup."`

	Key       keyCmd       `cmd:"" group:"guard" help:"Create, list and revoke API keys."`
	Policy    policyCmd    `cmd:"" group:"guard" help:"Check, test, apply and roll back policies."`
	MCP       mcpCmd       `cmd:"" group:"guard" name:"mcp" help:"Guard a local MCP server for a client on stdio, with an agent key."`
	Scan      scanCmd      `cmd:"" group:"guard" help:"Look for injection, secrets and personal data in files or standard input, with no server."`
	Inventory inventoryCmd `cmd:"" group:"guard" help:"List servers, executables, tools, skills and models, with digests and last use."`
	Pin       pinCmd       `cmd:"" group:"guard" help:"Review and accept tools and executables that have changed."`

	Console    consoleCmd    `cmd:"" group:"decide" help:"Print a link that signs in to the console once, as your key."`
	Approvals  approvalsCmd  `cmd:"" group:"decide" help:"List, show and answer approvals."`
	Actions    actionsCmd    `cmd:"" group:"decide" help:"List and resolve actions whose outcome is unknown."`
	Kill       killCmd       `cmd:"" group:"decide" help:"Flip a kill switch."`
	Resume     resumeCmd     `cmd:"" group:"decide" help:"Lift a kill switch or a tripped breaker."`
	Switches   switchesCmd   `cmd:"" group:"decide" help:"List kill switches and tripped breakers."`
	Quarantine quarantineCmd `cmd:"" group:"decide" help:"Drop a source's items, and the memories written under it, until it is resumed."`
	Memory     memoryCmd     `cmd:"" group:"decide" help:"List, correct and delete a user's memories."`
	Erase      eraseCmd      `cmd:"" group:"decide" help:"Make a user's content unrecoverable."`

	Search   searchCmd   `cmd:"" group:"investigate" help:"List or count the records that match filters."`
	Trace    traceCmd    `cmd:"" group:"investigate" help:"Show a session from intent to output."`
	Impact   impactCmd   `cmd:"" group:"investigate" help:"Find the sessions that read a source or saw a value, and what they did next."`
	Original originalCmd `cmd:"" group:"investigate" help:"Read an event as it was sent, where the policy kept it."`
	Export   exportCmd   `cmd:"" group:"investigate" help:"Write records as JSON Lines, CSV or OCSF."`
	Query    queryCmd    `cmd:"" group:"investigate" help:"Run read-only SQL on the lake, as the instance's admin."`
	Verify   verifyCmd   `cmd:"" group:"investigate" help:"Check the lake. Exit 0: intact; 1: tampered with; 2: could not check."`
	Prove    proveCmd    `cmd:"" group:"investigate" help:"Write the proof of one record, or check such a proof offline."`
	Audit    auditCmd    `cmd:"" group:"investigate" help:"Show the lake's state, export checkpoints and rotate the signing key."`
}

var groups = kong.Groups{"run": "Run an instance:", "guard": "Guard an agent:", "decide": "Decide and respond:", "investigate": "Investigate and prove:"}

// version is the module's, which Go takes from the tag or the commit.
func version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		return build.Main.Version
	}
	return "unknown"
}

// Exit codes. 1 always means that a check ran and failed, so that a script can
// tell tampering or a failed test from not having been able to look.
const (
	exitFailed = 1
	exitError  = 2
)

// failure is the error of a check that ran and failed.
type failure struct{ error }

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
	defer runtime.KeepAlive(paceCollector())
	parser := kong.Must(&commands{}, kong.Name("interlock"), kong.Description("A security pipeline for LLM agents."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		groups, kong.TypeMapper(reflect.TypeFor[time.Time](), kong.MapperFunc(readTime)),
		kong.Vars{"services": strings.Join(services.Names(), ", "), "version": version()})
	if len(args) == 0 || len(args) == 1 && args[0] == "help" {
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
