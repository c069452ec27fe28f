package lake

import (
	"context"
	"errors"
	"fmt"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/column"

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
}

// Write stores a batch exactly once, however often it is called and wherever an
// earlier call broke off.
func (l *Lake) Write(ctx context.Context, b Batch) error {
	if len(b.Rows) > 0 {
		// The rollup is a step of its own, and not a materialized view, because a
		// view's write is not atomic with its table's and cannot be redone alone.
		if err := l.once(ctx, b, "interlock.audit WHERE batch = {batch:UInt64}", l.insertRows); err != nil {
			return err
		}
		if err := l.once(ctx, b, "interlock.rollup WHERE batch >= {batch:UInt64}", l.insertRollup); err != nil {
			return err
		}
	}
	return l.insertCheckpoints(ctx, b.Checkpoints)
}

// once runs an insert that is atomic, until the rows that where names are there.
//
// ClickHouse's list of tokens and its rows do not survive a crash together. A
// lost token is caught by looking first. A token without rows makes it drop the
// insert and report success, which is caught by looking afterwards; nobody can
// store anything under that token any more, so all writers go on to the next.
func (l *Lake) once(ctx context.Context, b Batch, where string, insert func(context.Context, Batch) error) error {
	for try := range 100 {
		if b.Again || try > 0 {
			var stored uint64
			if err := l.one(ctx, "SELECT count() FROM "+where, Params{"batch": b.Number}, &stored); err != nil || stored > 0 {
				return err
			}
		}
		err := insert(with(ctx, clickhouse.Settings{
			"insert_deduplication_token": fmt.Sprintf("%d.%d", b.Number, try),
			"insert_deduplicate":         1,
			"async_insert":               0,
			"deduplicate_insert_select":  "force_enable",
			// One block makes one part.
			"min_insert_block_size_rows":  1 << 30,
			"min_insert_block_size_bytes": 1 << 40,
			"max_insert_threads":          1,
			"max_threads":                 1,
		}), b)
		if err != nil {
			return fmt.Errorf("write to the lake: %w", err)
		}
	}
	return errors.New("write to the lake: it takes every insert for a duplicate")
}

// Naming the columns' types spares each insert a request for them.
var rowColumns = []clickhouse.ColumnNameAndType{
	{Name: "tenant", Type: "LowCardinality(String)"}, {Name: "seq", Type: "UInt64"}, {Name: "batch", Type: "UInt64"},
	{Name: "leaf", Type: "String"}, {Name: "content", Type: "String"}, {Name: "hashes", Type: "String"}, {Name: "mark", Type: "UInt64"},
}

func (l *Lake) insertRows(ctx context.Context, b Batch) error {
	insert, err := l.conn.PrepareBatch(clickhouse.Context(ctx, clickhouse.WithColumnNamesAndTypes(rowColumns)),
		"INSERT INTO interlock.audit (tenant, seq, batch, leaf, content, hashes, mark)")
	if err != nil {
		return err
	}
	defer insert.Close()
	if err := reserve(insert.Columns(), b.Rows); err != nil {
		return err
	}
	for i := range b.Rows {
		r := &b.Rows[i]
		if err := insert.Append(r.Tenant, uint64(r.Seq), b.Number, r.Leaf, r.Content, r.Hashes, r.Mark); err != nil {
			return err
		}
	}
	return insert.Send()
}

// reserve gives the large columns their room at once. Grown row by row, they
// would be copied five times over, and the driver has no call for this.
func reserve(columns []column.Interface, rows []Row) error {
	sizes := map[string]int{}
	for i := range rows {
		sizes["leaf"] += len(rows[i].Leaf)
		sizes["content"] += len(rows[i].Content)
	}
	for _, c := range columns {
		if size := sizes[c.Name()]; size > 0 {
			if err := c.AppendRow(make([]byte, size)); err != nil {
				return err
			}
			c.Reset()
		}
	}
	return nil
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
	insert, err := l.conn.PrepareBatch(with(ctx, clickhouse.Settings{"async_insert": 0}), "INSERT INTO interlock.checkpoints (tenant, number, note)")
	if err != nil {
		return err
	}
	defer insert.Close()
	for _, c := range checkpoints {
		if err := insert.Append(c.Tenant, uint64(c.Number), c.Note); err != nil {
			return err
		}
	}
	return insert.Send()
}

// Empty reports whether the lake holds no record.
func (l *Lake) Empty(ctx context.Context) (bool, error) {
	var rows uint64
	err := l.one(ctx, "SELECT count() FROM interlock.audit", nil, &rows)
	return rows == 0, err
}
