package audit

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/lake"
	"github.com/interlock-guard/interlock/internal/proof"
	"github.com/interlock-guard/interlock/internal/watermark"
)

const (
	// period is the time from one batch to the next. ClickHouse pays for each
	// insert, nearly whatever it holds; and a record may take 2 seconds in all.
	period = time.Second
	// leisure is how long a batch gives way to other work before it hurries.
	leisure = 300 * time.Millisecond
	// poll is how often a sink that is idle, failing or standing by looks again.
	poll = 400 * time.Millisecond
	// takeover is how long a replica that stands by lets the watermark rest.
	takeover    = period + poll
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

	turn        turn
	prepared    bool
	feeds       map[string]*bus.Feed
	ahead       *intake
	spareRows   []lake.Row
	spareHashes []byte
}

func newSink(b *bus.Bus, l *lake.Lake, marker func(string) *proof.Marker) *sink {
	s := &sink{bus: b, lake: l, marker: marker, turn: newTurn(), feeds: map[string]*bus.Feed{}}
	for _, stream := range streams {
		s.feeds[stream] = b.Feed(stream)
	}
	return s
}

// progress is what a step found.
type progress int

const (
	noRows progress = iota
	someRows
	backlog // more is known to wait
)

func (s *sink) run(ctx context.Context) {
	failing, last := false, noRows
	for ctx.Err() == nil {
		began, p := time.Now(), newPacer(leisure)
		if last == backlog {
			p = newPacer(0)
		}
		var err error
		last, err = s.step(ctx, p)
		switch {
		case errors.Is(err, bus.ErrConflict):
			s.standBy(ctx)
			continue
		case err != nil && !failing && ctx.Err() == nil:
			slog.Error("the lake is falling behind; the records wait on the bus", "error", err)
		case err == nil && failing:
			slog.Info("the lake takes records again")
		}
		failing = err != nil
		switch last {
		case noRows:
			sleep(ctx, poll)
		case someRows:
			sleep(ctx, period-time.Since(began))
		case backlog:
		}
	}
}

// standBy waits while another replica does the work. It only saves effort.
func (s *sink) standBy(ctx context.Context) {
	for seen, moved := uint64(0), time.Now(); time.Since(moved) < takeover; {
		mark, err := watermark.Read(ctx, s.bus)
		if mark.Seq != seen {
			seen, moved = mark.Seq, time.Now()
		}
		if err != nil || !sleep(ctx, poll) {
			return
		}
	}
}

// flush returns once the lake holds all that the streams held at the call.
func (s *sink) flush(ctx context.Context) error {
	var wanted watermark.Positions
	for {
		mark, err := watermark.Read(ctx, s.bus)
		if err != nil {
			return err
		}
		ends, err := s.ends(ctx, mark.Held)
		if err != nil {
			return err
		}
		if wanted == nil {
			wanted = ends
		}
		maps.DeleteFunc(wanted, func(stream string, end uint64) bool { return mark.Held[stream] >= end || ends[stream] == 0 })
		if len(wanted) == 0 {
			return nil
		}
		if _, err := s.step(ctx, newPacer(0)); errors.Is(err, bus.ErrConflict) {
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

// step moves one batch. It returns [bus.ErrConflict] if another replica got
// there first.
func (s *sink) step(ctx context.Context, p *pacer) (progress, error) {
	if err := s.turn.take(ctx); err != nil {
		return noRows, err
	}
	defer s.turn.leave()
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	if err := s.prepare(ctx); err != nil {
		return noRows, err
	}
	mark, err := watermark.Read(ctx, s.bus)
	if err != nil {
		return noRows, err
	}
	if mark.Planned != nil {
		// Building a large batch is wasted on a lake that is still down.
		if err := s.lake.Ping(ctx); err != nil {
			return noRows, err
		}
	}
	b, err := s.build(ctx, p, mark)
	if err != nil {
		return noRows, err
	}
	defer s.recycle(b)
	if maps.Equal(b.end, mark.Held) {
		return noRows, nil
	}

	if !b.Again && len(b.Rows) > 0 {
		planned := mark
		planned.Planned = b.end
		if mark.Seq, err = s.commit(ctx, mark, planned, nil); err != nil {
			return noRows, err
		}
	}
	// A crash from here on leaves a plan, which the next step finishes.
	if err := s.write(ctx, b); err != nil {
		return noRows, err
	}
	trees, err := b.forest.messages(b.Number)
	if err != nil {
		return noRows, err
	}
	settled, found := watermark.Mark{Held: b.end, Batch: mark.Batch}, noRows
	if len(b.Rows) > 0 {
		settled.Batch, found = b.Number, someRows
	}
	if b.full || b.Again {
		found = backlog
	}
	if _, err := s.commit(ctx, mark, settled, trees); err != nil {
		return noRows, err
	}
	return found, nil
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
