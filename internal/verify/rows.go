package verify

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/lake"
	"github.com/interlock-guard/interlock/internal/proof"
)

// windowRows is how many rows one query reads. A few windows are read at once,
// and each holds about 170 bytes a row.
var windowRows uint64 = 1 << 17

// badRow ends a walk.
type badRow struct {
	api.Fault
	named bool // the row at Seq is the bad one, so its id is worth giving
}

func (b *badRow) Error() string { return b.Detail }

func bad(kind api.FaultKind, seq uint64, format string, args ...any) *badRow {
	return &badRow{api.Fault{Kind: kind, Seq: &seq, Detail: fmt.Sprintf(format, args...)}, kind != api.FaultRemoved}
}

// walk rebuilds one tenant's tree from its rows.
type walk struct {
	*verifier
	head   proof.Checkpoint
	marker *proof.Marker
	roots  []root // those still ahead

	tree        proof.Tree
	proven      int64  // the size at which a root last matched
	signedBatch uint64 // that of the last row under the head
	hashes      []byte
}

func (w *walk) run(ctx context.Context) error {
	first, size := uint64(w.head.Dropped.Size), uint64(w.head.Size)
	if first > 0 {
		next := uint64(0)
		err := w.read(ctx, 0, first-1, func(row *lake.Evidence) error {
			// Retention has released these, and is deleting them in no order.
			if row.Seq < next {
				return bad(api.FaultAdded, row.Seq, "the row is there more than once")
			}
			next = row.Seq + 1
			return w.checkAlone(row)
		})
		if err != nil {
			return err
		}
	}
	if err := w.checkRoots(); err != nil {
		return err
	}
	rest := size - (size-first)%windowRows
	if err := w.readWindows(ctx, first, rest); err != nil {
		return err
	}
	if err := w.read(ctx, rest, math.MaxUint64, w.add); err != nil || w.tree.Size >= w.head.Size {
		return err
	}
	return w.removed(size)
}

func (w *walk) read(ctx context.Context, first, last uint64, visit func(*lake.Evidence) error) error {
	return w.lake.Evidence(ctx, lake.Span{Tenant: w.head.Tenant, First: first, Last: last, Retention: w.head.Retention, Own: w.marker != nil}, visit)
}

type window struct {
	rows []lake.Evidence
	err  error
}

var errOverfull = errors.New("more rows than sequences")

// readWindows adds whole windows from first to before end, reading ahead on each core.
func (w *walk) readWindows(ctx context.Context, first, end uint64) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	fetch := func(first uint64, done chan<- window) {
		rows := make([]lake.Evidence, 0, windowRows+1)
		err := w.read(ctx, first, first+windowRows-1, func(row *lake.Evidence) error {
			if rows = append(rows, *row); uint64(len(rows)) > windowRows {
				return errOverfull // a duplicate is among them, so the walk ends there
			}
			return nil
		})
		done <- window{rows, err}
	}
	var ahead []chan window
	for first < end || len(ahead) > 0 {
		for first < end && len(ahead) <= min(runtime.GOMAXPROCS(0), 4) {
			done := make(chan window, 1)
			go fetch(first, done)
			first, ahead = first+windowRows, append(ahead, done)
		}
		next := <-ahead[0]
		ahead = ahead[1:]
		for i := range next.rows {
			if err := w.add(&next.rows[i]); err != nil {
				return err
			}
		}
		if next.err != nil {
			return next.err
		}
		if err := w.progress(); err != nil {
			return err
		}
	}
	return nil
}

// add takes the next row into the tree.
func (w *walk) add(row *lake.Evidence) error {
	switch want := uint64(w.tree.Size); {
	case row.Seq < want:
		return bad(api.FaultAdded, row.Seq, "the row is there more than once")
	case row.Seq > want && w.tree.Size < w.head.Size:
		return w.removed(min(row.Seq, uint64(w.head.Size)))
	case row.Seq > want:
		return bad(api.FaultAdded, row.Seq, "the row was added: the log ends before seq %d", want)
	}
	if err := w.checkAlone(row); err != nil {
		return err
	}
	if w.hashes = w.tree.Append(w.hashes[:0], row.LeafHash); string(w.hashes) != row.Hashes {
		if w.marker != nil || w.tree.Size > w.head.Size {
			return w.altered(row, "the column hashes does not fit the tree")
		}
		return w.somewhere("the stored hashes")
	}
	if w.tree.Size <= w.head.Size {
		w.signedBatch = max(w.signedBatch, row.Batch)
	}
	return w.checkRoots()
}

// checkAlone checks what a row says of itself, and counts it.
func (w *walk) checkAlone(row *lake.Evidence) error {
	switch {
	case !strings.HasPrefix(row.Hashes, string(row.LeafHash[:])):
		return w.altered(row, "the leaf does not have the hash that is stored with it")
	case row.Wrong == "content":
		return w.altered(row, "the content was changed, or removed before its time")
	case row.Wrong != "":
		return w.altered(row, "the column "+row.Wrong+" differs from what was recorded")
	case w.marker != nil && w.marker.Mark(row.Batch, int64(row.Seq), row.LeafHash) != row.Mark:
		return w.altered(row, "the audit service did not write this row in this place")
	}
	if w.marker == nil && (row.Seq < uint64(w.head.Dropped.Size) || row.Seq >= uint64(w.head.Size)) {
		w.report.Unproven++
	} else {
		w.report.Records++
	}
	return nil
}

func (w *walk) checkRoots() error {
	for ; len(w.roots) > 0 && w.roots[0].size <= w.tree.Size; w.roots = w.roots[1:] {
		if r := w.roots[0]; r.size == w.tree.Size {
			if r.hash != w.tree.Root() {
				return w.somewhere(fmt.Sprintf("checkpoint %d", r.number))
			}
			w.proven = r.size
		}
	}
	return nil
}

func (w *walk) altered(row *lake.Evidence, detail string) error {
	if row.Seq >= uint64(w.head.Size) {
		return bad(api.FaultAdded, row.Seq, "no checkpoint covers the row, and %s", detail)
	}
	return bad(api.FaultChanged, row.Seq, "%s", detail)
}

func (w *walk) removed(end uint64) error {
	if first := uint64(w.tree.Size); end-first > 1 {
		return bad(api.FaultRemoved, first, "the %d records up to seq %d are missing", end-first, end-1)
	}
	return bad(api.FaultRemoved, end-1, "the record is missing")
}

// somewhere reports rows that agree with themselves but not with the tree.
func (w *walk) somewhere(against string) error {
	fault := bad(api.FaultChanged, uint64(w.proven), "the records from here to seq %d do not match %s: one of them was rewritten or moved", w.tree.Size-1, against)
	fault.named = w.proven == w.tree.Size-1
	return fault
}
