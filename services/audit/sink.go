package audit

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"math"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/lake"
	"github.com/interlock-guard/interlock/internal/proof"
	"github.com/interlock-guard/interlock/internal/watermark"
)

const (
	// pace is the wait between batches. ClickHouse pays for each insert, nearly
	// whatever it holds.
	pace = 600 * time.Millisecond
	// takeover is how long a replica that stands by lets the watermark rest.
	takeover    = time.Second
	stepTimeout = 2 * time.Minute
)

var errForeignLake = errors.New("the lake holds the records of another instance, or of this one before its bus was emptied; give each instance a lake of its own")

// sink moves records from the streams to the lake. Each batch takes three steps:
//
//  1. plan: where the batch ends is stored on the bus, by compare-and-set;
//  2. write: the batch goes to the lake, which takes a number only once;
//  3. settle: the grown trees and the new watermark are stored together.
//
// A plan fixes the rows, so after a crash at any point, and in any number of
// replicas at once, the same batch is built and written again. The sink keeps
// nothing that it could not read again.
type sink struct {
	bus    *bus.Bus
	lake   *lake.Lake
	marker func(tenant string) *proof.Marker

	turn     turn
	prepared bool
	ahead    *intake
}

func (s *sink) run(ctx context.Context) {
	failing := false
	for ctx.Err() == nil {
		more, err := s.step(ctx)
		switch {
		case errors.Is(err, bus.ErrConflict):
			s.standBy(ctx)
			continue
		case err != nil && !failing && ctx.Err() == nil:
			slog.Error("the lake is falling behind; the records wait on the bus", "error", err)
		case err == nil && failing:
			slog.Info("the lake takes records again")
		}
		if failing = err != nil; !more {
			sleep(ctx, pace)
		}
	}
}

// standBy waits while another replica does the work. It only saves effort.
func (s *sink) standBy(ctx context.Context) {
	for seen := uint64(0); ; {
		mark, err := watermark.Read(ctx, s.bus)
		if err != nil || mark.Seq == seen || !sleep(ctx, takeover) {
			return
		}
		seen = mark.Seq
	}
}

// flush returns once the lake holds all that the streams held at the call.
func (s *sink) flush(ctx context.Context) error {
	ends := watermark.Positions{}
	for _, name := range streams {
		stream, err := s.bus.JS.Stream(ctx, name)
		if err != nil {
			return err
		}
		if state := stream.CachedInfo().State; state.Msgs > 0 {
			ends[name] = state.LastSeq
		}
	}
	for before := uint64(math.MaxUint64); ; {
		mark, err := watermark.Read(ctx, s.bus)
		if err != nil {
			return err
		}
		maps.DeleteFunc(ends, func(name string, end uint64) bool { return mark.Held[name] >= end })
		// A step that finds nothing means that a stream's last message was deleted.
		if len(ends) == 0 || mark.Seq == before {
			return nil
		}
		before = mark.Seq
		if _, err := s.step(ctx); errors.Is(err, bus.ErrConflict) {
			before = math.MaxUint64
			sleep(ctx, 5*time.Millisecond)
		} else if err != nil {
			return err
		}
	}
}

// prepare migrates the lake, once it can be reached.
func (s *sink) prepare(ctx context.Context) error {
	if s.prepared {
		return nil
	}
	if err := s.lake.Migrate(ctx); err != nil {
		return err
	}
	empty, err := s.lake.Empty(ctx)
	if err != nil {
		return err
	}
	// Read second: a replica plans before it writes.
	mark, err := watermark.Read(ctx, s.bus)
	if err == nil && mark.Seq == 0 && !empty {
		return errForeignLake
	}
	s.prepared = err == nil
	return err
}

// step moves one batch, and reports whether more is known to wait. It returns
// [bus.ErrConflict] if another replica got there first.
func (s *sink) step(ctx context.Context) (more bool, err error) {
	if err := s.turn.take(ctx); err != nil {
		return false, err
	}
	defer s.turn.leave()
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	if err := s.prepare(ctx); err != nil {
		return false, err
	}
	mark, err := watermark.Read(ctx, s.bus)
	if err != nil {
		return false, err
	}
	if mark.Planned != nil {
		// Building a large batch is wasted on a lake that is still down.
		if err := s.lake.Ping(ctx); err != nil {
			return false, err
		}
	}
	b, err := s.build(ctx, mark)
	if err != nil || maps.Equal(b.end, mark.Held) {
		return false, err
	}

	if !b.Again && len(b.Rows) > 0 {
		planned := mark
		planned.Planned = b.end
		if mark.Seq, err = s.commit(ctx, mark, planned, nil); err != nil {
			return false, err
		}
	}
	// A crash from here on leaves a plan, which the next step finishes.
	if err := s.write(ctx, b); err != nil {
		return false, err
	}
	trees, err := b.forest.messages(b.Number)
	if err != nil {
		return false, err
	}
	settled := watermark.Mark{Held: b.end, Batch: mark.Batch}
	if len(b.Rows) > 0 {
		settled.Batch = b.Number
	}
	_, err = s.commit(ctx, mark, settled, trees)
	return err == nil && (b.full || b.Again), err
}

func (s *sink) commit(ctx context.Context, old, next watermark.Mark, with []*nats.Msg) (uint64, error) {
	msg, err := old.Replace(next)
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return s.bus.AppendAll(ctx, append([]*nats.Msg{msg}, with...))
}
