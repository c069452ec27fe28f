//go:build linux

package main

import (
	"context"
	cryptorand "crypto/rand"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"syscall"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/services"
)

// fault breaks something, and returns how to mend it. A process that it ends is
// started again in any case.
type fault struct {
	name string
	// weight is how often it comes in a long run, beside the others.
	weight int
	// lasts is the least time until it is mended.
	lasts  time.Duration
	inject func(*trial, context.Context) (mend, error)
}

type mend func() error

var faults = []fault{
	{"kill a service", 50, 0, (*trial).killService},
	{"stop a service", 15, 0, (*trial).stopService},
	{"kill ClickHouse", 12, time.Second, (*trial).killLake},
	{"kill a stream's leader", 6, 0, (*trial).killLeader},
	{"pause a gate past its lease", 5, 0, (*trial).pauseGate},
	{"pause a gate past its deadline", 2, bus.StepTimeout + time.Second, (*trial).pauseGate},
	{"cut half the replicas off", 4, 0, (*trial).cutReplicas},
	{"cut a stream's leader off", 3, 0, (*trial).cutLeader},
	{fillDisk, 2, 2 * time.Second, (*trial).fillDisk},
}

const fillDisk = "fill a server's disk"

// trial is a cluster under load.
type trial struct {
	*rig
	load   *load
	random *rand.Rand
	// victim is what the last fault hit.
	victim string
	// turns takes the services one after another.
	turns int
}

func (t *trial) pick(service string) *process {
	if service == "" {
		t.turns++
		service = services.Names()[t.turns%len(services.Names())]
	}
	p := t.services[service][t.random.IntN(replicas)]
	t.victim = p.name
	return p
}

func (t *trial) pickLeader(ctx context.Context) (int, error) {
	streams := []string{bus.Control, bus.Steps, bus.Shard(t.random.IntN(bus.Shards)).Stream()}
	stream := streams[min(t.random.IntN(4), 2)]
	leader, err := t.leader(ctx, stream)
	t.victim = fmt.Sprintf("nats-%d, of %s", leader, stream)
	return leader, err
}

func (t *trial) killService(context.Context) (mend, error) {
	t.pick("").end(syscall.SIGKILL)
	return nil, nil
}

func (t *trial) stopService(context.Context) (mend, error) {
	p := t.pick("")
	if p.end(syscall.SIGTERM); !p.cmd.ProcessState.Success() {
		return nil, fmt.Errorf("%s did not stop cleanly: %s", p.name, p.cmd.ProcessState)
	}
	return nil, nil
}

// killLake also cuts its link, since the engine comes back by itself at once.
func (t *trial) killLake(ctx context.Context) (mend, error) {
	t.victim = "the lake"
	err := eventually(ctx, "ClickHouse is not back", func(context.Context) error { return syscall.Kill(t.lake.PID(), syscall.SIGKILL) })
	return cutOff([]*link{t.lakeLink}), err
}

func (t *trial) killLeader(ctx context.Context) (mend, error) {
	leader, err := t.pickLeader(ctx)
	t.nats[leader].end(syscall.SIGKILL)
	return nil, err
}

// pauseGate stops a gate in the middle of its work, and lets it go on only
// after a kill that it has not seen.
func (t *trial) pauseGate(ctx context.Context) (mend, error) {
	gate := t.pick("toolgate")
	gate.signal(syscall.SIGSTOP)
	return t.underKill(ctx, func() error { gate.signal(syscall.SIGCONT); return nil })
}

func (t *trial) cutReplicas(ctx context.Context) (mend, error) {
	half := t.random.IntN(replicas)
	t.victim = fmt.Sprint("each service's replica ", half)
	return t.underKill(ctx, cutOff(t.uplinks[half]))
}

// cutLeader leaves a server its clients, but not its peers.
func (t *trial) cutLeader(ctx context.Context) (mend, error) {
	leader, err := t.pickLeader(ctx)
	return cutOff(t.routes[leader]), err
}

// fillDisk mends as an operator must: more room, and a restart.
func (t *trial) fillDisk(ctx context.Context) (mend, error) {
	full := t.nats[servers-1]
	t.victim = full.name
	before := len(full.lines(diskFull))
	err := eventually(ctx, "the server never met the full disk", func(context.Context) error {
		if len(full.lines(diskFull)) > before {
			return nil
		}
		return errors.Join(t.disk.fill(), errors.New("it has not logged it"))
	})
	return func() error {
		full.end(syscall.SIGKILL)
		return t.disk.free()
	}, err
}

var diskFull = syscall.ENOSPC.Error()

func cutOff(links []*link) mend {
	setCut(links, true)
	return func() error { setCut(links, false); return nil }
}

// killedTool is the one that the kill switches stop.
const killedTool = "ship"

// underKill flips a switch in every tenant while a fault lasts, and lifts it only
// after what was held up has had time to arrive.
func (t *trial) underKill(ctx context.Context, mendFault mend) (mend, error) {
	want := api.NewSwitch{Scope: kill.Tool, Target: killedTool, Reason: "drill"}
	if _, err := ask(ctx, t.load, t.load.adminKey, "", api.Kill, want); err != nil {
		return mendFault, err
	}
	after := t.refusedShips(ctx)
	return func() error {
		err := errors.Join(mendFault(), t.whole(ctx))
		sleep(ctx, 500*time.Millisecond)
		for i, before := range t.refusedShips(ctx) {
			t.load.books.kills = append(t.load.books.kills, killed{after[i], before})
		}
		// If the first answer was lost, the second finds no switch.
		if _, liftErr := ask(ctx, t.load, t.load.adminKey, "", api.Lift, want); api.StatusOf(liftErr) != http.StatusNotFound {
			err = errors.Join(err, liftErr)
		}
		return err
	}, nil
}

// refusedShips returns, for each tenant, the record of a call that the kill stopped.
func (t *trial) refusedShips(ctx context.Context) []string {
	records := make([]string, len(t.load.tenants))
	err := t.inEachTenant(ctx, func(ctx context.Context, i int, c chat) error {
		verdict, err := c.try(ctx, cryptorand.Text(), call(killedTool))
		if err == nil && !verdict.Has(events.CodeKilled) {
			t.load.books.broken("a call got past a confirmed kill: %+v", verdict)
		}
		records[i] = verdict.Record
		return err
	})
	if err != nil {
		t.load.books.broken("%v", err)
	}
	return records
}
