//go:build linux

// Command faults runs Interlock as a cluster of real processes on loopback,
// breaks it under load, and checks that nothing was lost or done twice.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/time/rate"

	"github.com/interlock-guard/interlock/internal/engine"
)

type options struct {
	interlock, deploy string
	seed              uint64
	faults, events    int
	only              string
	customers, rate   int
	limit, soak       time.Duration
	sessions          int
}

func main() {
	engine.RunChild()
	if len(os.Args) > 1 && os.Args[1] == natsCommand {
		runNATS(os.Args[2:])
		return
	}
	var o options
	flag.StringVar(&o.interlock, "interlock", "interlock", "the binary under test")
	flag.StringVar(&o.deploy, "deploy", "deploy", "the folder with the NATS files")
	flag.Uint64Var(&o.seed, "seed", 1, "chooses the faults and their victims")
	flag.IntVar(&o.faults, "faults", 0, "go on until so many faults; each kind comes once in any case")
	flag.IntVar(&o.events, "events", 0, "go on until so many verdicts")
	flag.StringVar(&o.only, "only", "", "only the faults whose name holds this")
	flag.IntVar(&o.customers, "customers", 0, "how many work at once (default 16, or 256 with -events)")
	flag.IntVar(&o.rate, "rate", 200, "events a second; with -events there is no limit")
	flag.DurationVar(&o.limit, "limit", time.Hour, "give up after so long")
	flag.DurationVar(&o.soak, "soak", 0, "in place of faults, watch the services' memory for so long")
	flag.IntVar(&o.sessions, "sessions", 100_000, "how many sessions the soak keeps alive")
	flag.Parse()
	slog.SetLogLoggerLevel(slog.LevelError) // the engine and the bus warn of the very faults that the test makes
	log.SetFlags(log.Ltime)
	if err := run(o); err != nil {
		log.Fatal("FAILED: ", err)
	}
	log.Print("passed")
}

func run(o options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, o.limit+o.soak)
	defer cancel()
	dir, err := os.MkdirTemp("", "interlock-faults-")
	if err != nil {
		return err
	}
	test := faultTest
	if o.soak > 0 {
		test = soakTest
	}
	if err := test(ctx, o, dir); err != nil {
		return fmt.Errorf("%w\nThe logs are in %s", err, dir)
	}
	return os.RemoveAll(dir)
}

// patience is how long anything may take to come about. The slowest is a deposed
// leader's copy of a stream in memory, which may wait minutes for a snapshot.
const patience = 6 * time.Minute

// complaints say what a long wait is for.
var complaints = rate.Sometimes{Interval: 30 * time.Second}

// eventually tries until there is no error.
func eventually(ctx context.Context, what string, try func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for begin := time.Now(); ; {
		err := try(ctx)
		if err == nil {
			return nil
		}
		if time.Since(begin) > complaints.Interval {
			complaints.Do(func() { log.Printf("still waiting, as %s: %v", what, err) })
		}
		if !sleep(ctx, 100*time.Millisecond) {
			return fmt.Errorf("%s: %w", what, errors.Join(err, context.Cause(ctx)))
		}
	}
}

// sleep reports whether the time passed before the context ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
