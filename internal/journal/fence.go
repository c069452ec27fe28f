package journal

import (
	"context"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/ledger"
)

// fence is the last kill that a stream knows of. The release of a write expects
// it unmoved, so a gate that was paused cannot commit past a kill.
type fence struct {
	// Act is the kill's sequence on CONTROL.
	Act uint64 `json:"act"`
	seq uint64
}

// release is a write's hold on the fence.
type release struct {
	// seen is the last kill that its decision knew of.
	seen uint64
	// spared reports whether the kills up to an act leave it alone.
	spared func(act uint64) bool
}

// passes spares a release a second decision, and a second wait in the queue, for
// a kill that is about something else. Else a run of kills would stop all writes.
func (r *release) passes(f *fence) bool { return f.Act <= r.seen || r.spared(f.Act) }

// MoveFence stops every release on the shard whose gate has not seen the act.
func (j *Journal) MoveFence(ctx context.Context, shard bus.Shard, act uint64) error {
	if err := j.locks.acquire(ctx, shard.Stream()); err != nil {
		return err
	}
	defer j.locks.release(shard.Stream())
	return j.retry(ctx, func() error {
		now, err := j.fence(ctx, shard)
		if err != nil || now.Act >= act {
			return err
		}
		moved, entry := &fence{Act: act}, ledger.Memory{}
		if err := ledger.Store(entry, "", moved); err != nil {
			return err
		}
		if moved.seq, err = j.bus.Append(ctx, bus.Expecting(shard.Fence(), now.seq, entry[""])); err != nil {
			moved = nil // the one at hand may be old
		}
		j.fences[shard].Store(moved)
		return err
	})
}

func (j *Journal) fence(ctx context.Context, shard bus.Shard) (*fence, error) {
	if known := j.fences[shard].Load(); known != nil {
		return known, nil
	}
	f, err := j.readFence(ctx, shard)
	if err == nil {
		j.fences[shard].Store(f)
	}
	return f, err
}

// fenceMoved reads the fence again, and reports whether it has left old.
func (j *Journal) fenceMoved(ctx context.Context, shard bus.Shard, old *fence) bool {
	j.fences[shard].Store(nil)
	now, err := j.fence(ctx, shard)
	return err == nil && now.seq != old.seq
}

func (j *Journal) readFence(ctx context.Context, shard bus.Shard) (*fence, error) {
	stored, err := j.bus.Last(ctx, shard.Stream(), shard.Fence())
	f, err := ledger.Decode[fence](stored.Data, err)
	if f == nil {
		return &fence{}, err
	}
	f.seq = stored.Seq
	return f, nil
}

// guard is a message that is stored only while the fence stands where it did.
// A message can expect only one subject, so it needs one of its own.
func (f *fence) guard(shard bus.Shard) *nats.Msg {
	const event = `{"specversion":"1.0","source":"interlock","type":"interlock.guard.v1","id":"`
	msg := bus.Expecting(shard.Guard(), f.seq, []byte(event+strconv.FormatUint(f.seq, 10)+`"}`))
	msg.Header.Set(jetstream.ExpectedLastSubjSeqSubjHeader, shard.Fence())
	return msg
}
