package toolgate

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/interlock-guard/interlock/internal/action"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/ledger"
	"github.com/interlock-guard/interlock/internal/node"
)

// openActions follows the actions that wait for something: an answer, a result
// or a resolution. It serves lists and timers. What changes an action reads it
// from the ledger again.
type openActions struct {
	bus *bus.Bus

	mu      sync.Mutex
	entries map[string]*action.Entry // by subject; they are never changed
	reached [bus.Shards]uint64
	// moved is closed, and replaced, whenever an entry arrives.
	moved chan struct{}
}

func followActions(ctx context.Context, n *node.Node) (*openActions, error) {
	o := &openActions{bus: n.Bus, entries: map[string]*action.Entry{}, moved: make(chan struct{})}
	for shard := range bus.Shard(bus.Shards) {
		consumer, err := n.Bus.JS.OrderedConsumer(ctx, shard.Stream(), jetstream.OrderedConsumerConfig{FilterSubjects: []string{shard.Entries(action.Keys)}})
		if err != nil {
			return nil, fmt.Errorf("follow actions: %w", err)
		}
		following, err := consumer.Consume(func(msg jetstream.Msg) { o.receive(shard, msg) }, bus.Pulling...)
		if err != nil {
			return nil, fmt.Errorf("follow actions: %w", err)
		}
		n.OnClose(following.Stop)
	}
	return o, nil
}

func (o *openActions) receive(shard bus.Shard, msg jetstream.Msg) {
	meta, err := msg.Metadata()
	e, err := ledger.Decode[action.Entry](msg.Data(), err)
	if err != nil {
		slog.Error("an action cannot be read", "subject", msg.Subject(), "error", err)
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if e.Approval.Open() || e.Unsettled() {
		// Only what a timer needs is held in memory.
		e.SealedDetails, e.SealedResult, e.Call.Wrote = nil, nil, nil
		o.entries[msg.Subject()] = e
	} else {
		delete(o.entries, msg.Subject())
	}
	o.reached[shard] = meta.Sequence.Stream
	close(o.moved)
	o.moved = make(chan struct{})
}

// known returns the open actions as far as they have been followed.
func (o *openActions) known() []*action.Entry {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Collect(maps.Values(o.entries))
}

// current returns the open actions, with every change that was acknowledged before.
func (o *openActions) current(ctx context.Context) ([]*action.Entry, error) {
	for shard := range bus.Shard(bus.Shards) {
		last, err := o.bus.Last(ctx, shard.Stream(), shard.Entries(action.Keys))
		if err == nil {
			err = o.wait(ctx, func() bool { return o.reached[shard] >= last.Seq })
		}
		if err != nil {
			return nil, err
		}
	}
	return o.known(), nil
}

// awaitAnswer returns when the approval of the action at a subject is answered,
// or ctx ends. If the approval has not been followed yet, only the latter.
func (o *openActions) awaitAnswer(ctx context.Context, subject string) {
	seen := false
	_ = o.wait(ctx, func() bool { // the caller reads the action again either way
		e := o.entries[subject]
		pending := e != nil && waiting(e)
		seen = seen || pending
		return seen && !pending
	})
}

// wait returns once done, which runs under the lock, is true.
func (o *openActions) wait(ctx context.Context, done func() bool) error {
	for {
		o.mu.Lock()
		finished, moved := done(), o.moved
		o.mu.Unlock()
		if finished {
			return nil
		}
		select {
		case <-moved:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
