// Package view is a process's copy of CONTROL: keys, policies and kill switches.
// The copy is held on a short lease. A process that cannot renew it refuses
// everything, so a kill needs no answer from a replica that is cut off.
package view

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/vault"
)

const (
	// Lease is how long a view may be used after it was last known to be current.
	Lease      = 2 * time.Second
	renewEvery = 500 * time.Millisecond
	// renewWait is how long a step waits for a lease that has run out.
	renewWait = 5 * time.Second
	// moveAfter is how long a process bears with its NATS server: about an election.
	moveAfter = 8 * time.Second
)

// ErrStale means that the process has lost touch with CONTROL.
var ErrStale = errors.New("this replica's view of keys and kill switches is stale")

// View follows the acts on CONTROL.
type View struct {
	// Tally counts the steps that this process judged.
	Tally kill.Tally

	bus     *bus.Bus
	sealer  *vault.Sealer
	replica replica
	asked   *nats.Subscription
	vault   atomic.Pointer[vault.Vault]

	renewing chan struct{} // holds one token
	leased   atomic.Pointer[leased]
}

type leased struct {
	state *State
	until time.Time
}

// Open reads the acts so far. The services are those that this process runs.
func Open(ctx context.Context, b *bus.Bus, root vault.Key, services []string) (*View, error) {
	v := &View{bus: b, sealer: vault.NewSealer(root.Derive("control")), replica: newReplica(services), renewing: make(chan struct{}, 1)}
	v.leased.Store(&leased{state: newState()})
	var err error
	if v.asked, err = b.Conn.Subscribe(confirmSubject, v.answerConfirm); err != nil {
		return nil, err
	}
	if _, err := v.renew(ctx, always); err != nil {
		return nil, errors.Join(err, v.asked.Unsubscribe())
	}
	return v, nil
}

// Guard makes a vault, before it is used, follow the erasures: it forgets each
// key before the act is confirmed, and serves none past the lease.
func (v *View) Guard(keys *vault.Vault) {
	v.vault.Store(keys)
	keys.Current = func(ctx context.Context) error {
		_, err := v.Current(ctx, 0)
		return err
	}
}

// Run renews the lease until ctx ends, and then gives it up.
func (v *View) Run(ctx context.Context) {
	defer v.leave()
	healthy, heard := true, time.Now()
	for tick := time.Tick(renewEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		_, err := v.renew(ctx, always)
		if err != nil && healthy && ctx.Err() == nil {
			slog.Warn("lost touch with CONTROL; refusing until it is back", "error", err)
		}
		if healthy = err == nil; healthy {
			heard = time.Now()
		} else if time.Since(heard) > moveAfter && len(v.bus.Conn.Servers()) > 1 {
			// A server that is cut off from its peers still answers its clients' pings.
			_ = v.bus.Conn.ForceReconnect() // it fails only once the connection is closed
			heard = time.Now()
		}
	}
}

// Current returns a state that is within its lease and has the act with
// sequence atLeast, which may be 0.
func (v *View) Current(ctx context.Context, atLeast uint64) (*State, error) {
	stale := func(l *leased) bool { return l.state.Seq < atLeast || !time.Now().Before(l.until) }
	if l := v.leased.Load(); !stale(l) {
		return l.state, nil
	}
	l, err := v.renew(ctx, stale)
	if err != nil || stale(l) {
		return nil, errors.Join(ErrStale, err)
	}
	return l.state, nil
}

func always(*leased) bool { return true }

// renew catches up, unless another caller has made that needless meanwhile.
func (v *View) renew(ctx context.Context, needed func(*leased) bool) (*leased, error) {
	ctx, cancel := context.WithTimeout(ctx, renewWait)
	defer cancel()
	select {
	case v.renewing <- struct{}{}:
		defer func() { <-v.renewing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	old := v.leased.Load()
	if !needed(old) {
		return old, nil
	}
	// The heartbeat comes first. Whoever writes an act and then reads the roster
	// finds every replica whose lease could have missed that act.
	start := time.Now()
	if err := v.heartbeat(ctx); err != nil {
		return nil, err
	}
	next := &leased{state: old.state, until: old.until}
	err := v.bus.Scan(ctx, bus.Control, bus.Acts, old.state.Seq, func(stored bus.Stored) error {
		act, err := v.open(stored.Data)
		if err != nil {
			return fmt.Errorf("act %d on CONTROL: %w", stored.Seq, err)
		}
		if next.state == old.state {
			next.state = old.state.clone()
		}
		next.state.apply(act)
		if keys := v.vault.Load(); keys != nil && act.Erasure != nil {
			keys.Forget(act.Erasure.UserRef)
			keys.Forget(act.Erasure.SharedRef)
		}
		next.state.Seq = stored.Seq
		return nil
	})
	if next.state != old.state {
		next.state.Switches.DropEnded(start.Add(-bus.Horizon))
	}
	if err == nil {
		next.until = start.Add(Lease)
	}
	v.leased.Store(next)
	return next, err
}

// An act is sealed under the instance's key. That keeps users' ids and a
// policy's text off the disk, and nobody who can only publish can forge one.
type sealedAct struct {
	Sealed []byte `json:"act"`
}

const actBinding = "act"

func (v *View) open(message []byte) (Act, error) {
	change, err := record.DecodeChange[sealedAct](message)
	if err != nil {
		return Act{}, err
	}
	return vault.OpenJSON[Act](v.sealer, actBinding, change.Sealed)
}

// Write appends the act that decide makes of the latest state, with its record,
// and returns its sequence. decide runs again if another act came first; it may
// return no act.
func (v *View) Write(ctx context.Context, decide func(*State) (*Act, record.Meta, error)) (uint64, error) {
	for {
		l, err := v.renew(ctx, always)
		if err != nil {
			return 0, err
		}
		act, meta, err := decide(l.state)
		if err != nil || act == nil {
			return l.state.Seq, err
		}
		sealed, err := vault.SealJSON(v.sealer, actBinding, act)
		if err != nil {
			return 0, err
		}
		message, err := record.Encode(&meta, &sealedAct{sealed}, nil)
		if err != nil {
			return 0, err
		}
		if seq, err := v.bus.Append(ctx, bus.Expecting(bus.Acts, l.state.Seq, message)); !errors.Is(err, bus.ErrConflict) {
			return seq, err
		}
	}
}
