package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/lake"
	"github.com/interlock-guard/interlock/internal/proof"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/verify"
)

// fillLog appends some of the traffic to LOG, and returns the last sequence.
func fillLog(ctx context.Context, b *bus.Bus, t traffic, from, to int) (uint64, error) {
	const perBatch = 900
	home := bus.HomeOf(t.tenant)
	var last uint64
	for first := from; first < to; first += perBatch {
		var msgs []*nats.Msg
		for n := first; n < min(first+perBatch, to); n++ {
			meta, sealed := t.record(n)
			data, err := record.Encode(meta, &struct{ Step int }{n}, sealed)
			if err != nil {
				return 0, err
			}
			msgs = append(msgs, &nats.Msg{Subject: home.Session(meta.SessionID), Data: data})
		}
		seq, err := b.AppendAll(ctx, msgs)
		if err != nil {
			return 0, err
		}
		last = seq + uint64(len(msgs)) - 1
	}
	return last, nil
}

// history is how far a fill has come.
type history struct {
	Total      int
	End        time.Time
	SigningKey string
	Tree       proof.Tree
	Checkpoint string
}

func loadHistory(path string, t traffic) (history, error) {
	h := history{Total: t.total, End: t.end, SigningKey: proof.NewKey()}
	stored, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return h, h.save(path)
	}
	if err == nil {
		err = json.Unmarshal(stored, &h)
	}
	if err == nil && h.Total != t.total {
		err = fmt.Errorf("that folder is for -records %d", h.Total)
	}
	return h, err
}

func (h history) save(path string) error {
	data, err := json.Marshal(h)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

// fillLake writes the traffic straight to the lake, as the audit service would:
// ten million records would take too long through the bus. It goes on from the
// history in a file, whose end it gives the traffic, and returns what verifies it.
func fillLake(ctx context.Context, l *lake.Lake, t *traffic, path string) (verify.Options, error) {
	const perBatch, firstBatch = 100_000, 1_000_000 // well past the service's own
	marker := proof.Marker(t.key)
	opts := verify.Options{Tenant: t.tenant, Marker: func(string) *proof.Marker { return &marker }}
	h, err := loadHistory(path, *t)
	if err != nil {
		return opts, err
	}
	t.end = h.End
	if err := forgetQuestions(ctx, l); err != nil {
		return opts, err
	}
	signer, err := proof.NewSigner(h.SigningKey)
	if err != nil {
		return opts, err
	}
	if opts.Keys, err = proof.ParseKeys(signer.Public); err != nil {
		return opts, err
	}
	last, _ := proof.Parse(h.Checkpoint) // at first there is none
	writes, writing := errgroup.WithContext(ctx)
	writes.SetLimit(1) // the next batch is made while one is written
	for int(h.Tree.Size) < t.total && writing.Err() == nil {
		batch := lake.Batch{Number: firstBatch + uint64(last.Number), Again: true, Rows: make([]lake.Row, min(perBatch, t.total-int(h.Tree.Size)))}
		for i := range batch.Rows {
			seq := h.Tree.Size
			meta, sealed := t.record(int(seq))
			leaf, err := json.Marshal(meta)
			if err != nil {
				return opts, err
			}
			hash := proof.LeafHash(leaf)
			batch.Rows[i] = lake.Row{Tenant: t.tenant, Seq: seq, Leaf: leaf, Content: sealed, Hashes: h.Tree.Append(nil, hash), Mark: marker.Mark(batch.Number, seq, hash)}
		}
		next := proof.Checkpoint{Instance: "bench", Tenant: t.tenant, Size: h.Tree.Size, Root: h.Tree.Root(), Number: last.Number + 1, Time: h.End}
		if last.Number > 0 {
			next.Previous = last.Hash()
		}
		if last, err = signer.Sign(next); err != nil {
			return opts, err
		}
		batch.Checkpoints = []proof.Checkpoint{last}
		done := h
		done.Tree, done.Checkpoint = h.Tree.Clone(), last.Note
		writes.Go(func() error {
			if err := l.Write(writing, batch); err != nil {
				return err
			}
			return done.save(path)
		})
	}
	opts.Anchors = []proof.Checkpoint{last}
	return opts, cmp.Or(writes.Wait(), ctx.Err())
}

// forgetQuestions deletes the records that the service made of an earlier run's
// questions. They are in a tree of its own, and would look like tampering.
func forgetQuestions(ctx context.Context, l *lake.Lake) error {
	const wait = " SETTINGS mutations_sync = 1"
	return errors.Join(
		l.Exec(ctx, "ALTER TABLE interlock.audit DROP PARTITION 0", nil),
		l.Exec(ctx, "ALTER TABLE interlock.rollup DELETE WHERE decision = ''"+wait, nil),
		l.Exec(ctx, "ALTER TABLE interlock.checkpoints DELETE WHERE NOT startsWith(note, 'interlock/bench/')"+wait, nil),
	)
}
