package journal

import (
	"context"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/session"
)

const (
	cacheBytes = 48 << 20
	// placeBytes is what a session's subject and its place in the cache take.
	placeBytes = 256
)

// fold is a session's state up to a sequence. Its subject's lock guards it.
type fold struct {
	state session.State
	seq   uint64
	// snapshot is the sequence of the last one that was folded in.
	snapshot uint64
}

// read folds in the messages that f lacks.
func (f *fold) read(ctx context.Context, b *bus.Bus, shard bus.Shard, subject string) error {
	return b.Scan(ctx, shard.Stream(), subject, f.seq, func(stored bus.Stored) error {
		change, err := record.DecodeChange[session.Change](stored.Data)
		if err != nil {
			return err
		}
		f.state.Apply(change, stored.Seq)
		if f.seq = stored.Seq; change.Snapshot != nil {
			f.snapshot = stored.Seq
		}
		return nil
	})
}

// cache keeps the sessions in use, up to about cacheBytes. It is only a hint:
// a decision on a stale fold fails to append.
type cache struct {
	mu    sync.Mutex
	folds *simplelru.LRU[string, weighed]
	total int
}

type weighed struct {
	fold *fold
	size int
}

func newCache() *cache {
	c := &cache{}
	// Only a size below 1 is an error.
	c.folds, _ = simplelru.NewLRU(math.MaxInt, func(_ string, w weighed) { c.total -= w.size })
	return c
}

func (c *cache) get(subject string) *fold {
	c.mu.Lock()
	defer c.mu.Unlock()
	w, _ := c.folds.Get(subject)
	return w.fold
}

func (c *cache) put(subject string, f *fold) {
	size := f.state.Size() + placeBytes
	c.mu.Lock()
	defer c.mu.Unlock()
	old, _ := c.folds.Peek(subject)
	c.total += size - old.size
	c.folds.Add(subject, weighed{f, size})
	for c.total > cacheBytes && c.folds.Len() > 1 {
		c.folds.RemoveOldest()
	}
}
