package journal

import (
	"context"

	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/session"
)

// CarrySession makes sure that the session on a subject needs no message up to
// end. A decision that runs meanwhile conflicts with the snapshot like with any
// record, and so does a stale cache.
func (j *Journal) CarrySession(ctx context.Context, shard bus.Shard, subject string, end uint64) error {
	// A fold of its own, so that old sessions do not push the live out of the cache.
	var f fold
	return j.retry(ctx, func() error {
		if err := f.read(ctx, j.bus, shard, subject); err != nil || f.snapshot > end || f.seq == 0 {
			return err
		}
		return j.again(ctx, shard, subject, func() (*nats.Msg, error) {
			// Under the lock, a session that never rests cannot starve this.
			if err := f.read(ctx, j.bus, shard, subject); err != nil {
				return nil, err
			}
			data, err := f.carried(end)
			return bus.Expecting(subject, f.seq, data), err
		})
	})
}

// carried is the snapshot of a live session; or the marker of one that is idle, or too large.
func (f *fold) carried(end uint64) ([]byte, error) {
	if f.seq > end {
		data, err := record.EncodeSnapshot(&session.Change{Snapshot: f.state.Snapshot(end)})
		if err != nil || len(data) <= maxMessage {
			return data, err
		}
	}
	return record.EncodeSnapshot(&session.Change{Snapshot: f.state.Marker()})
}

// CarryEntry appends a subject's last message again, if that is not past end and is still needed.
func (j *Journal) CarryEntry(ctx context.Context, shard bus.Shard, subject string, end uint64, needed func([]byte) (bool, error)) error {
	return j.retry(ctx, func() error {
		last, err := j.bus.Last(ctx, shard.Stream(), subject)
		if err != nil || last.Seq == 0 || last.Seq > end {
			return err
		}
		if keep, err := needed(last.Data); err != nil || !keep {
			return err
		}
		return j.again(ctx, shard, subject, func() (*nats.Msg, error) { return bus.Expecting(subject, last.Seq, last.Data), nil })
	})
}

// again commits a message under its subject's lock. It may use all the stream's room.
func (j *Journal) again(ctx context.Context, shard bus.Shard, subject string, message func() (*nats.Msg, error)) error {
	if err := j.locks.acquire(ctx, subject); err != nil {
		return err
	}
	defer j.locks.release(subject)
	msg, err := message()
	if err != nil {
		return err
	}
	if subject == shard.Fence() {
		// Apart from the releases that expect it, which could not share its batch.
		_, err = j.bus.Append(ctx, msg)
	} else {
		_, err = j.committers[shard].commit(ctx, []*nats.Msg{msg}, nil)
	}
	return err
}
