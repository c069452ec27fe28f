package main

import (
	"context"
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

// fillLog appends the traffic to LOG, and returns the last sequence.
func fillLog(ctx context.Context, b *bus.Bus, t traffic) (uint64, error) {
	const perBatch = 900
	home := bus.HomeOf(t.tenant)
	var last uint64
	for first := 0; first < t.total; first += perBatch {
		var msgs []*nats.Msg
		for n := first; n < min(first+perBatch, t.total); n++ {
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

// fillLake writes the traffic straight to the lake, as the audit service would:
// ten million records would take too long through the bus. It returns what
// verifies them.
func fillLake(ctx context.Context, l *lake.Lake, t traffic) (verify.Options, error) {
	const perBatch, firstBatch = 100_000, 1_000_000 // well past the service's own
	marker := proof.Marker(t.key)
	opts := verify.Options{Tenant: t.tenant, Marker: func(string) *proof.Marker { return &marker }}
	signer, err := proof.NewSigner(proof.NewKey())
	if err != nil {
		return opts, err
	}
	if opts.Keys, err = proof.ParseKeys(signer.Public); err != nil {
		return opts, err
	}
	var tree proof.Tree
	var last proof.Checkpoint
	writes, ctx := errgroup.WithContext(ctx)
	writes.SetLimit(1) // the next batch is made while one is written
	for first := 0; first < t.total && ctx.Err() == nil; first += perBatch {
		batch := lake.Batch{Number: firstBatch + uint64(last.Number), Rows: make([]lake.Row, 0, perBatch)}
		for n := first; n < min(first+perBatch, t.total); n++ {
			meta, sealed := t.record(n)
			leaf, err := json.Marshal(meta)
			if err != nil {
				return opts, err
			}
			hash := proof.LeafHash(leaf)
			batch.Rows = append(batch.Rows, lake.Row{
				Tenant: t.tenant, Seq: int64(n), Leaf: leaf, Content: sealed,
				Hashes: tree.Append(nil, hash), Mark: marker.Mark(batch.Number, int64(n), hash),
			})
		}
		next := proof.Checkpoint{Instance: "bench", Tenant: t.tenant, Size: tree.Size, Root: tree.Root(), Number: last.Number + 1, Time: time.Now()}
		if last.Number > 0 {
			next.Previous = last.Hash()
		}
		if last, err = signer.Sign(next); err != nil {
			return opts, err
		}
		batch.Checkpoints = []proof.Checkpoint{last}
		writes.Go(func() error { return l.Write(ctx, batch) })
	}
	opts.Anchors = []proof.Checkpoint{last}
	return opts, writes.Wait()
}
