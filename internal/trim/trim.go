// Package trim removes the old end of LOG: only what the lake holds and is older
// than the horizon, and only after what still matters in it was appended again.
//
// It keeps no state. Each copy expects its subject's last sequence, and comes
// before the purge, so it may crash at any point, and run in any number of
// replicas beside any decisions.
package trim

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sort"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/journal"
	"github.com/interlock-guard/interlock/internal/watermark"
)

const (
	// sliceMessages are purged at a time, so the copies never need much room.
	sliceMessages = 4096
	carriers      = 32
	sliceTimeout  = 5 * time.Minute
)

var errSliceFull = errors.New("the slice is full")

// Trimmer trims the LOG streams of one bus.
type Trimmer struct {
	Bus     *bus.Bus
	Journal *journal.Journal
	Horizon time.Duration
}

// Run trims on a timer until ctx ends.
func (t Trimmer) Run(ctx context.Context) {
	failing := false
	for tick := time.Tick(min(max(t.Horizon/4, 250*time.Millisecond), time.Minute)); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		err := t.Once(ctx, time.Now())
		if err != nil && !failing && ctx.Err() == nil {
			slog.Error("LOG could not be trimmed; nothing is lost, and it is tried again", "error", err)
		}
		failing = err != nil
	}
}

// Once trims all that is due at a time.
func (t Trimmer) Once(ctx context.Context, now time.Time) error {
	mark, err := watermark.Read(ctx, t.Bus)
	if err != nil {
		return err
	}
	for shard := range bus.Shard(bus.Shards) {
		if failed := t.trim(ctx, shard, mark.Held[shard.Stream()], now); failed != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", shard.Stream(), failed))
		}
	}
	return err
}

func (t Trimmer) trim(ctx context.Context, shard bus.Shard, held uint64, now time.Time) error {
	stream, err := t.Bus.JS.Stream(ctx, shard.Stream())
	if err != nil {
		return err
	}
	gone := max(stream.CachedInfo().State.FirstSeq, 1) - 1
	end, err := t.lastBefore(ctx, shard, gone, held, now.Add(-t.Horizon))
	p := pass{Trimmer: t, shard: shard, end: end, now: now}
	for err == nil && gone < end {
		carried, failed := p.carrySlice(ctx, gone)
		if carried == gone {
			return failed
		}
		// What failed may have lacked only the room that this makes.
		gone, err = carried, stream.Purge(ctx, jetstream.WithPurgeSequence(carried+1))
	}
	return err
}

// lastBefore finds the last sequence, from gone to held, that was stored before a time.
func (t Trimmer) lastBefore(ctx context.Context, shard bus.Shard, gone, held uint64, before time.Time) (uint64, error) {
	var errs error
	young := func(i int) bool {
		next, err := t.Bus.Next(ctx, shard.Stream(), ">", gone+uint64(i))
		errs = errors.Join(errs, err)
		return next.Seq == 0 || !next.Time.Before(before)
	}
	if held <= gone || young(0) {
		return gone, errs
	}
	old := sort.Search(int(held-gone), young)
	return gone + uint64(old), errs
}

// pass is the trimming of one stream up to end.
type pass struct {
	Trimmer
	shard bus.Shard
	end   uint64
	now   time.Time
}

// carrySlice carries the subjects of the next messages after a sequence. It
// returns how far they are no longer needed, and the error that stopped it there.
func (p pass) carrySlice(ctx context.Context, after uint64) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, sliceTimeout)
	defer cancel()
	var firsts []bus.Stored // of each subject
	seen, reached := map[string]bool{}, min(after+sliceMessages, p.end)
	err := p.Bus.Scan(ctx, p.shard.Stream(), ">", after, func(msg bus.Stored) error {
		if msg.Seq > reached {
			return errSliceFull
		}
		if !seen[msg.Subject] {
			seen[msg.Subject], firsts = true, append(firsts, bus.Stored{Subject: msg.Subject, Seq: msg.Seq})
		}
		return nil
	})
	if err != nil && !errors.Is(err, errSliceFull) {
		return after, err
	}
	errs := make([]error, len(firsts))
	carrying, failed := errgroup.WithContext(ctx)
	carrying.SetLimit(carriers)
	for i, first := range firsts {
		if errs[i] = context.Cause(failed); errs[i] != nil {
			break
		}
		carrying.Go(func() error {
			errs[i] = p.carry(ctx, first.Subject)
			return errs[i]
		})
	}
	_ = carrying.Wait() // errs has it
	for i, err := range errs {
		if err == nil {
			continue
		}
		if firsts[i].Seq == after+1 && errors.Is(err, bus.ErrFull) {
			// Its batch was too large, or later ones took the room: try it alone.
			if err = p.carry(ctx, firsts[i].Subject); err == nil {
				return after + 1, nil
			}
		}
		return firsts[i].Seq - 1, err
	}
	return reached, nil
}

func (p pass) carry(ctx context.Context, subject string) error {
	kind, home, key := p.shard.Parse(subject)
	switch {
	case kind == "guard", subject == home.Acts():
		return nil
	case kind == "record":
		return p.Journal.CarrySession(ctx, p.shard, subject, p.end)
	}
	return p.Journal.CarryEntry(ctx, p.shard, subject, p.end, func(entry []byte) (bool, error) { return p.needed(ctx, home, key, entry) })
}
