// Package view is a process's copy of CONTROL: keys, policies and kill switches.
// The copy is held on a short lease. A process that cannot renew it refuses
// everything, so a kill needs no answer from a replica that is cut off.
package view

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/vault"
)

const (
	// Lease is how long a view may be used after it was last known to be current.
	Lease      = 2 * time.Second
	renewEvery = 500 * time.Millisecond
	// renewWait is how long a step waits for a lease that has run out.
	renewWait = 5 * time.Second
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

func (l *leased) holds() bool { return time.Now().Before(l.until) }

// Open reads the acts so far. The services are those that this process runs.
func Open(ctx context.Context, b *bus.Bus, root vault.Key, services []string) (*View, error) {
	v := &View{bus: b, sealer: vault.NewSealer(root.Derive("control")), replica: newReplica(services), renewing: make(chan struct{}, 1)}
	v.leased.Store(&leased{state: newState()})
	var err error
	if v.asked, err = b.Conn.Subscribe(confirmSubject, v.answerConfirm); err != nil {
		return nil, err
	}
	if _, err := v.renew(ctx); err != nil {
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
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { v.bus.Watch(ctx, v.replica.announce) })
	healthy := true
	for tick := time.Tick(renewEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		_, err := v.renew(ctx)
		if err != nil && healthy && ctx.Err() == nil {
			slog.Warn("lost touch with CONTROL; refusing until it is back", "error", err)
		}
		healthy = err == nil
	}
}

// Current returns a state that is within its lease and has the act with
// sequence atLeast, which may be 0.
func (v *View) Current(ctx context.Context, atLeast uint64) (*State, error) {
	if l := v.leased.Load(); l.holds() && l.state.Seq >= atLeast {
		return l.state, nil
	}
	// Another caller may have done the work meanwhile.
	l, err := v.update(ctx, func(ctx context.Context, l *leased) error {
		if !l.holds() {
			return v.extend(ctx, l)
		}
		return v.catchUp(ctx, l, atLeast)
	})
	if err != nil || !l.holds() || l.state.Seq < atLeast {
		return nil, errors.Join(ErrStale, err)
	}
	return l.state, nil
}

func (v *View) renew(ctx context.Context) (*leased, error) { return v.update(ctx, v.extend) }

// update lets one caller at a time change a copy, and keeps what it got done.
func (v *View) update(ctx context.Context, change func(context.Context, *leased) error) (*leased, error) {
	ctx, cancel := context.WithTimeout(ctx, renewWait)
	defer cancel()
	select {
	case v.renewing <- struct{}{}:
		defer func() { <-v.renewing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	next := *v.leased.Load()
	err := change(ctx, &next)
	v.leased.Store(&next)
	return &next, err
}

// extend reads all the acts, which earns a new lease.
func (v *View) extend(ctx context.Context, l *leased) error {
	// The heartbeat comes first. Whoever writes an act and then reads the roster
	// finds every replica whose lease could have missed that act.
	start := time.Now()
	if err := v.replica.announce(ctx, v.bus); err != nil {
		return err
	}
	if err := v.catchUp(ctx, l, math.MaxUint64); err != nil {
		return err
	}
	l.until = start.Add(Lease)
	return nil
}

var errCaughtUp = errors.New("the state has the act that was asked for")

// catchUp folds in the acts up to a sequence. One that is known to be the last
// takes a single read, which a kill is waiting for.
func (v *View) catchUp(ctx context.Context, l *leased, to uint64) error {
	old := l.state
	if old.Seq >= to {
		return nil
	}
	err := v.bus.Scan(ctx, bus.Control, bus.Acts, old.Seq, func(stored bus.Stored) error {
		act, err := v.open(stored.Data)
		if err != nil {
			return fmt.Errorf("act %d on CONTROL: %w", stored.Seq, err)
		}
		if l.state == old {
			l.state = old.clone()
		}
		l.state.apply(act)
		if keys := v.vault.Load(); keys != nil && act.Erasure != nil {
			keys.Forget(act.Erasure.UserRef)
			keys.Forget(act.Erasure.SharedRef)
		}
		if l.state.Seq = stored.Seq; stored.Seq >= to {
			return errCaughtUp
		}
		return nil
	})
	if l.state != old {
		l.state.Switches.DropEnded(time.Now().Add(-bus.Horizon))
	}
	if errors.Is(err, errCaughtUp) {
		return nil
	}
	return err
}
