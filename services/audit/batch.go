package audit

import (
	"context"
	"maps"

	"github.com/interlock-guard/interlock/internal/lake"
	"github.com/interlock-guard/interlock/internal/proof"
	"github.com/interlock-guard/interlock/internal/watermark"
)

// batch is an intake as the lake is to hold it, and the trees that it grows.
type batch struct {
	lake.Batch
	end    watermark.Positions
	full   bool
	forest *forest
	hashes []byte // those of all its rows
}

// build makes the batch after a mark: the planned one, or else all that waits.
func (s *sink) build(ctx context.Context, p *pacer, mark watermark.Mark) (*batch, error) {
	in, err := s.read(ctx, p, mark)
	if err != nil {
		return nil, err
	}
	b := &batch{
		Batch: lake.Batch{Number: mark.Batch + 1, Again: mark.Planned != nil, Rows: in.rows, Checkpoints: in.checkpoints, Pause: p.pause},
		end:   in.end, full: in.full, forest: newForest(s.bus, mark.Batch), hashes: s.spareHashes,
	}
	s.spareHashes = nil
	markers := map[string]*proof.Marker{}
	for i := range b.Rows {
		r := &b.Rows[i]
		tree, err := b.forest.grow(ctx, r.Tenant)
		if err != nil {
			return nil, err
		}
		if markers[r.Tenant] == nil {
			markers[r.Tenant] = s.marker(r.Tenant)
		}
		hash, first := proof.LeafHash(r.Leaf), len(b.hashes)
		r.Seq = tree.Size
		b.hashes = tree.Append(b.hashes, hash)
		r.Hashes, r.Mark = b.hashes[first:], markers[r.Tenant].Mark(b.Number, r.Seq, hash)
		p.pause()
	}
	return b, nil
}

// recycle keeps a batch's buffers for the next, but not the records in them.
func (s *sink) recycle(b *batch) {
	clear(b.Rows)
	s.spareRows, s.spareHashes = b.Rows[:0], b.hashes[:0]
}

// read takes what was read ahead, if the mark is where that expected it.
func (s *sink) read(ctx context.Context, p *pacer, mark watermark.Mark) (*intake, error) {
	in := s.ahead
	if s.ahead = nil; in != nil && mark.Planned == nil && maps.Equal(in.from, mark.Held) {
		return in, nil
	}
	return s.readIntake(ctx, p, mark.Held, mark.Planned)
}

// write stores a batch. With a backlog, it reads the next one meanwhile.
func (s *sink) write(ctx context.Context, b *batch) error {
	written := make(chan error, 1)
	go func() { written <- s.lake.Write(ctx, b.Batch) }()
	if b.full {
		s.ahead, _ = s.readIntake(ctx, newPacer(0), b.end, nil) // a failure shows when it is read again
	}
	return <-written
}
