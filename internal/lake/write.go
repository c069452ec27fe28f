package lake

import (
	"context"
	"errors"
	"fmt"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/interlock-guard/interlock/internal/proof"
)

// Row is what is written of a record. The table derives the other columns.
type Row struct {
	Tenant                string
	Seq                   int64
	Leaf, Content, Hashes []byte
	Mark                  uint64
}

// Batch is one insert. Whoever writes a number must write the same rows, and
// only once the batches before it are stored.
type Batch struct {
	Number uint64
	// Again says that an earlier try may have stored some of it.
	Again bool

	Rows        []Row
	Checkpoints []proof.Checkpoint

	// Pause, if set, is called between small pieces of the work, and may wait.
	Pause func()
}

// Write stores a batch exactly once, however often it is called and wherever an
// earlier call broke off.
func (l *Lake) Write(ctx context.Context, b Batch) error {
	if len(b.Rows) > 0 {
		if err := l.writeRows(ctx, b); err != nil {
			return fmt.Errorf("write to the lake: %w", err)
		}
	}
	return l.insertCheckpoints(ctx, b.Checkpoints)
}

// writeRows stores the rows, and then their rollup. That is a step of its own,
// and not a materialized view, because a view's write is not atomic with its
// table's and cannot be redone alone.
//
// ClickHouse's list of tokens and its rows do not survive a crash together. A
// lost token is caught by looking first. A token without rows makes it drop the
// insert and report success, which is caught by looking afterwards; nobody can
// store anything under that token any more, so all writers go on to the next.
func (l *Lake) writeRows(ctx context.Context, b Batch) error {
	rows := insert{"interlock.audit WHERE batch = {batch:UInt64}", l.insertRows}
	rollup := insert{"interlock.rollup WHERE batch >= {batch:UInt64}", l.insertRollup}
	if !b.Again {
		if err := rows.try(ctx, b, 0); err != nil {
			return err
		}
		if err := rollup.try(ctx, b, 0); err != nil {
			return err
		}
		// The rollup is made from the rows, so one look vouches for both.
		if stored, err := l.holds(ctx, b, rollup); err != nil || stored {
			return err
		}
	}
	if err := l.once(ctx, b, rows); err != nil {
		return err
	}
	return l.once(ctx, b, rollup)
}

// insert is one that is atomic, and where to look for what it stores.
type insert struct {
	where string
	run   func(context.Context, Batch) error
}

func (i insert) try(ctx context.Context, b Batch, token int) error {
	return i.run(with(ctx, clickhouse.Settings{
		"insert_deduplication_token": fmt.Sprintf("%d.%d", b.Number, token),
		"insert_deduplicate":         1,
		"async_insert":               0,
		"deduplicate_insert_select":  "force_enable",
		// One block makes one part.
		"min_insert_block_size_rows":  1 << 30,
		"min_insert_block_size_bytes": 1 << 40,
		"max_insert_threads":          1,
		"max_threads":                 1,
	}), b)
}

func (l *Lake) holds(ctx context.Context, b Batch, i insert) (bool, error) {
	var rows uint64
	err := l.one(with(ctx, clickhouse.Settings{"max_threads": 1}), "SELECT count() FROM "+i.where, Params{"batch": b.Number}, &rows)
	return rows > 0, err
}

// once tries an insert under one token after another, until its rows are there.
func (l *Lake) once(ctx context.Context, b Batch, i insert) error {
	for token := range 100 {
		if stored, err := l.holds(ctx, b, i); err != nil || stored {
			return err
		}
		if err := i.try(ctx, b, token); err != nil {
			return err
		}
	}
	return errors.New("it takes every insert for a duplicate")
}

// rollupKey names the columns, besides grain, tenant and time, that the rollup keeps.
const rollupKey = "type, decision, would_decide, agent_id, tool, risk, action_state, model, policy_version, reasons, rules, findings"

// roundedLatency keeps five bits of the latency of the records r, so that the
// rollup's histograms stay small.
const roundedLatency = "toInt64(round(r.latency_us / greatest(roundToExp2(r.latency_us) / 16, 1)) * greatest(roundToExp2(r.latency_us) / 16, 1))"

// rollupFigures makes the rollup's figures from the records r.
const rollupFigures = `count() AS records, sum(r.tokens_in) AS tokens_in, sum(r.tokens_out) AS tokens_out,
	quantilesBFloat16StateIf(0.5, 0.99)(` + roundedLatency + `, r.latency_us > 0) AS latency_us`

func (l *Lake) insertRollup(ctx context.Context, b Batch) error {
	return l.Exec(ctx, `
		INSERT INTO interlock.rollup (grain, tenant, time, `+rollupKey+`, records, tokens_in, tokens_out, latency_us, batch)
		SELECT arrayJoin([60, 3600]) AS seconds, tenant, toDateTime(intDiv(toUnixTimestamp(time), seconds) * seconds, 'UTC') AS start,
			`+rollupKey+`, `+rollupFigures+`, max(batch)
		FROM interlock.audit AS r WHERE batch = {batch:UInt64}
		GROUP BY ALL`, Params{"batch": b.Number})
}

func (l *Lake) insertCheckpoints(ctx context.Context, checkpoints []proof.Checkpoint) error {
	if len(checkpoints) == 0 {
		return nil
	}
	batch, err := l.conn.PrepareBatch(with(ctx, clickhouse.Settings{"async_insert": 0}), "INSERT INTO interlock.checkpoints (tenant, number, note)")
	if err != nil {
		return err
	}
	defer batch.Close()
	for _, c := range checkpoints {
		if err := batch.Append(c.Tenant, uint64(c.Number), c.Note); err != nil {
			return err
		}
	}
	return batch.Send()
}

// Empty reports whether the lake holds no record.
func (l *Lake) Empty(ctx context.Context) (bool, error) {
	var rows uint64
	err := l.one(ctx, "SELECT count() FROM interlock.audit", nil, &rows)
	return rows == 0, err
}
