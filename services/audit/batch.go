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
}

// build makes the batch after a mark: the planned one, or else all that waits.
func (s *sink) build(ctx context.Context, mark watermark.Mark) (*batch, error) {
	in, err := s.read(ctx, mark)
	if err != nil {
		return nil, err
	}
	b := &batch{
		Batch: lake.Batch{Number: mark.Batch + 1, Again: mark.Planned != nil, Rows: make([]lake.Row, len(in.records)), Checkpoints: in.checkpoints},
		end:   in.end, full: in.full, forest: newForest(s.bus, mark.Batch),
	}
	markers := map[string]*proof.Marker{}
	for i, r := range in.records {
		tree, err := b.forest.grow(ctx, r.tenant)
		if err != nil {
			return nil, err
		}
		if markers[r.tenant] == nil {
			markers[r.tenant] = s.marker(r.tenant)
		}
		seq := tree.Size
		b.Rows[i] = lake.Row{
			Tenant: r.tenant, Seq: seq, Leaf: r.leaf, Content: r.sealed,
			Hashes: tree.Append(nil, r.hash), Mark: markers[r.tenant].Mark(b.Number, seq, r.hash),
		}
	}
	return b, nil
}

// read takes what was read ahead, if the mark is where that expected it.
func (s *sink) read(ctx context.Context, mark watermark.Mark) (*intake, error) {
	in := s.ahead
	if s.ahead = nil; in != nil && mark.Planned == nil && maps.Equal(in.from, mark.Held) {
		return in, nil
	}
	return readIntake(ctx, s.bus, mark.Held, mark.Planned)
}

// write stores a batch. With a backlog, it reads the next one meanwhile.
func (s *sink) write(ctx context.Context, b *batch) error {
	written := make(chan error, 1)
	go func() { written <- s.lake.Write(ctx, b.Batch) }()
	if b.full {
		s.ahead, _ = readIntake(ctx, s.bus, b.end, nil) // a failure shows when it is read again
	}
	return <-written
}
