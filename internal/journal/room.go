package journal

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/interlock-guard/interlock/internal/bus"
)

// A stream stops taking new work before it is quite full. The rest is for
// finishing what runs and for operators' acts, and the very last for the fence
// and for the snapshots without which it could never be trimmed.
const (
	parts       = 16
	newWorkEnds = 14
	finishEnds  = 15

	// storedOverhead is about what the server adds to a message of a batch.
	storedOverhead = 128
)

// room rations one kind of write to a stream. It asks how full that is only
// once it has spent its ration, which is small beside a part.
type room struct {
	mu     sync.Mutex
	ration int64
}

// take fails with [bus.ErrFull] if size more bytes would pass the last of so many parts.
func (r *room) take(ctx context.Context, b *bus.Bus, shard bus.Shard, ends, size int64) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if size > r.ration {
		stream, err := b.JS.Stream(ctx, shard.Stream())
		if err != nil {
			return fmt.Errorf("read %s: %w", shard.Stream(), err)
		}
		info := stream.CachedInfo()
		part := info.Config.MaxBytes / parts
		if info.Config.MaxBytes < 0 {
			part = math.MaxInt64 / parts
		}
		free := part*ends - int64(info.State.Bytes)
		if size > free {
			r.ration = 0
			return bus.ErrFull
		}
		r.ration = max(size, min(free, part/64))
	}
	r.ration -= size
	return nil
}
