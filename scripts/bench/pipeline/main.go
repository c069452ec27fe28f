// Command pipeline times the interlock binary over HTTP, with fsync, every
// default check and the audit sink on, beside a baseline and OPA in the same run.
// scripts/bench.sh builds and runs it.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/interlock-guard/interlock/internal/engine"
)

type bench struct {
	binary, opa string
	duration    time.Duration
	rate        float64
	dir         string
	processes   []*process
}

var parts = map[string]func(*bench) error{
	"compare": (*bench).compare,
	"top":     (*bench).top,
	"session": (*bench).longSession,
	"kill":    (*bench).killUnderLoad,
	"shapes":  (*bench).shapes,
	"restart": (*bench).restart,
	"ways":    (*bench).ways,
	"cli":     (*bench).commands,
}

func main() {
	engine.RunChild()
	log.SetFlags(0)
	if len(os.Args) == 4 && os.Args[1] == "baseline" {
		log.Fatal(serveBaseline(os.Args[2], os.Args[3]))
	}
	b := &bench{}
	flag.StringVar(&b.binary, "interlock", "interlock", "the binary")
	flag.StringVar(&b.opa, "opa", "", "OPA's binary; without it, OPA is left out")
	flag.DurationVar(&b.duration, "duration", 10*time.Second, "of each measurement")
	flag.Float64Var(&b.rate, "rate", 0, "events a second for the part top, in place of as many as it takes")
	chosen := flag.String("parts", "compare,session,kill", "any of compare, top, session, kill, shapes, restart, ways and cli")
	flag.Parse()
	for name := range strings.SplitSeq(*chosen, ",") {
		if parts[name] == nil {
			log.Fatalf("there is no part %q", name)
		}
		if err := b.run(parts[name]); err != nil {
			log.Fatal(err)
		}
		fmt.Println()
	}
}

func (b *bench) run(part func(*bench) error) (err error) {
	// Not the temporary folder, which may be in memory, where fsync costs nothing.
	if b.dir, err = os.MkdirTemp(".", ".bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	defer b.stopAll()
	return part(b)
}

func (b *bench) stopAll() {
	for _, p := range slices.Backward(b.processes) {
		p.stop()
	}
	b.processes = nil
}
