package journal

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/internal/bus"
)

const (
	// An atomic batch costs about as much as ten plain publishes, whatever it
	// holds, so fewer writes than that go one by one.
	batchFrom        = 10
	maxBatchMessages = 900 // the server takes 1,000
	maxBatchBytes    = 8 << 20
	commitTimeout    = 5 * time.Second
)

// write is the messages of one decision. All are stored, or none.
type write struct {
	msgs []*nats.Msg
	size int
	// release is set if the write must not be stored past a kill.
	release *release
	// ctx ends at the event's deadline, past which it is never appended.
	ctx  context.Context
	done chan struct{}

	first uint64 // the sequence of msgs[0]
	err   error
}

func (w *write) finish(first uint64, err error) {
	w.first, w.err = first, err
	close(w.done)
}

// committer is the group commit of one stream. Nothing waits for a timer: what
// arrives during one round shares the next.
type committer struct {
	journal *Journal
	shard   bus.Shard

	mu      sync.Mutex
	queue   []*write
	running bool
}

// commit returns the sequence of the first message once all are on disk.
func (c *committer) commit(ctx context.Context, msgs []*nats.Msg, r *release) (uint64, error) {
	w := &write{msgs: msgs, release: r, ctx: ctx, done: make(chan struct{})}
	for _, msg := range msgs {
		w.size += len(msg.Data)
	}
	c.mu.Lock()
	c.queue = append(c.queue, w)
	idle := !c.running
	c.running = true
	c.mu.Unlock()
	if idle {
		// A lone write is spared the hand-over to another goroutine.
		c.round(c.take())
		if next := c.take(); len(next) > 0 {
			go c.drain(next)
		}
	}
	<-w.done
	return w.first, w.err
}

func (c *committer) drain(round []*write) {
	for ; len(round) > 0; round = c.take() {
		c.round(round)
	}
}

// round takes turns with a kill, whose fence so waits for one round and not for several.
func (c *committer) round(writes []*write) {
	stream := c.shard.Stream()
	_ = c.journal.locks.acquire(context.Background(), stream) // it fails only when its context ends
	defer c.journal.locks.release(stream)
	c.send(writes)
}

// take removes the next round from the queue; with none left, the committer rests.
func (c *committer) take() []*write {
	c.mu.Lock()
	defer c.mu.Unlock()
	n, messages, size := 0, 0, 0
	for ; n < len(c.queue); n++ {
		messages += len(c.queue[n].msgs)
		size += c.queue[n].size
		if n > 0 && (messages > maxBatchMessages || size > maxBatchBytes) {
			break
		}
	}
	round := c.queue[:n:n]
	c.queue = append([]*write(nil), c.queue[n:]...)
	c.running = n > 0
	return round
}

func (c *committer) send(round []*write) {
	var live []*write
	var msgs []*nats.Msg
	var guarded *fence // one for all the releases of the round
	for _, w := range round {
		err := w.ctx.Err()
		if err == nil && w.release != nil {
			if guarded == nil {
				guarded, err = c.journal.fence(w.ctx, c.shard)
			}
			if err == nil && !w.release.passes(guarded) {
				err = bus.ErrConflict
			}
		}
		if err != nil {
			w.finish(0, err)
			continue
		}
		live, msgs = append(live, w), append(msgs, w.msgs...)
	}
	switch {
	case len(live) == 0:
	case guarded != nil:
		c.together(live, append(msgs, guarded.guard(c.shard)), guarded)
	case len(live) > 1 && len(live) < batchFrom && len(msgs) == len(live):
		var sent sync.WaitGroup
		for _, w := range live {
			sent.Go(func() { c.together([]*write{w}, w.msgs, nil) })
		}
		sent.Wait()
	default:
		c.together(live, msgs, nil)
	}
}

func (c *committer) together(writes []*write, msgs []*nats.Msg, guarded *fence) {
	ctx, cancel := context.WithTimeout(context.Background(), commitTimeout)
	defer cancel()
	seq, err := c.journal.bus.AppendAll(ctx, msgs)
	switch conflict := errors.Is(err, bus.ErrConflict); {
	case conflict && guarded != nil && c.journal.fenceMoved(ctx, c.shard, guarded):
		c.send(writes)
	case conflict && len(writes) > 1:
		// One conflict rejects the batch whole, and names no subject.
		c.send(writes[:len(writes)/2])
		c.send(writes[len(writes)/2:])
	default:
		for _, w := range writes {
			w.finish(seq, err)
			seq += uint64(len(w.msgs))
		}
	}
}
