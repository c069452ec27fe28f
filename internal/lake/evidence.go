package lake

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/proof"
	"github.com/interlock-guard/interlock/schemas/migrations"
)

// queryColumns are those that verification compares with the leaf.
var queryColumns = strings.Fields(`tenant id time type session_id parent_session turn_id event_id trace_id user_ref
	agent_id roles key_id decision would_decide reasons rules findings unchecked score tainted flagged intent tool effect
	risk action_id action_state attempt args_digest audit approval_id approver sources source_digests value_digests
	actor target note latency_us tokens_in tokens_out model prompt_version policy_version detector_version content`)

// agreement holds when a column agrees with the leaf m, where that takes more
// than being equal to the field of the same name.
var agreement = map[string]string{
	"time":           "time = parseDateTime64BestEffortOrZero(m.time, 6, 'UTC')",
	"findings":       "findings = arraySort(arrayDistinct(m.findings.type))",
	"sources":        "sources = arrayFilter((x, d) -> d = '', m.sources.id, m.sources.dropped)",
	"source_digests": "source_digests = arrayFilter((x, d) -> d = '', m.sources.digest, m.sources.dropped)",
	"content":        "if(empty(content), empty(m.content_digest) OR " + contentExpired + ", SHA256(content) = unhex(m.content_digest))",
}

var evidenceSQL = func() string {
	var firstWrong strings.Builder
	for i, column := range queryColumns {
		agrees, ok := agreement[column]
		if !ok {
			agrees = column + " = m." + column
		}
		fmt.Fprintf(&firstWrong, "NOT (%s), %d, ", agrees, i+1)
	}
	// Not the table's own defaults: whoever can change rows can change those too.
	return `WITH ` + migrations.Leaf() + ` AS m
		SELECT seq, batch, mark, %s, hashes, toUInt8(multiIf(` + firstWrong.String() + `0))
		FROM interlock.audit
		WHERE tenant = {tenant:String} AND seq BETWEEN {first:UInt64} AND {last:UInt64}
		ORDER BY seq`
}()

// Evidence is a row as verification sees it.
type Evidence struct {
	Seq, Batch, Mark uint64
	// LeafHash is computed from the leaf's bytes, and Hashes are those stored.
	LeafHash proof.Hash
	Hashes   string
	// Wrong names a column that disagrees with the leaf, if any does.
	Wrong string
}

// Span is a tenant's rows from First to Last.
type Span struct {
	Tenant      string
	First, Last uint64
	// Retention says which content may be absent.
	Retention proof.Retention
	// Own is for the lake's own service. ClickHouse then hashes the leaves and is
	// given settings, which is faster. Without it the leaves are fetched and
	// hashed here, and a user with readonly=1 is enough.
	Own bool
}

// Evidence visits the rows of a span, in order.
func (l *Lake) Evidence(ctx context.Context, span Span, visit func(*Evidence) error) error {
	params := expiryParams(span.Tenant, span.Retention)
	params["first"], params["last"] = span.First, span.Last
	selected, hash := "leaf", proof.LeafHash
	if span.Own {
		// The suffix makes it a String, and keeps the zeros that a digest may end in.
		selected, hash = `SHA256(concat('\0', leaf)) || '.'`, func(sum []byte) proof.Hash { return proof.Hash(sum) }
		ctx = with(ctx, clickhouse.Settings{
			"max_threads":                       1, // the caller reads several spans at once
			"max_block_size":                    4096,
			"short_circuit_function_evaluation": "disable",
		})
	}
	var (
		e     Evidence
		leaf  []byte
		wrong uint8
	)
	return l.Each(ctx, fmt.Sprintf(evidenceSQL, selected), params, []any{&e.Seq, &e.Batch, &e.Mark, &leaf, &e.Hashes, &wrong}, func() error {
		e.LeafHash, e.Wrong = hash(leaf), ""
		if wrong > 0 {
			e.Wrong = queryColumns[wrong-1]
		}
		return visit(&e)
	})
}

// Missing names those of the lake's tables that are gone, or were replaced by
// something that is no table, such as a view; or else those of the records'
// columns that are gone, or were replaced by an alias.
func (l *Lake) Missing(ctx context.Context) ([]string, error) {
	var missing []string
	err := l.one(ctx, `
		SELECT arrayFilter(t -> NOT has(groupArray(name), t), ['audit', 'checkpoints', 'rollup'])
		FROM system.tables WHERE database = 'interlock' AND engine LIKE '%MergeTree'`, nil, &missing)
	if err != nil || len(missing) > 0 {
		return missing, err
	}
	err = l.one(ctx, `
		SELECT arrayMap(c -> 'audit.' || c, arrayFilter(c -> NOT has(groupArray(name), c), {columns:Array(String)}))
		FROM system.columns WHERE database = 'interlock' AND table = 'audit' AND default_kind != 'ALIAS'`,
		Params{"columns": append([]string{"seq", "batch", "leaf", "hashes", "mark"}, queryColumns...)}, &missing)
	return missing, err
}

// Tenants lists those that any table has rows of.
func (l *Lake) Tenants(ctx context.Context) ([]string, error) {
	var tenants []string
	err := l.one(ctx, `SELECT groupUniqArray(toString(tenant)) FROM (
		SELECT DISTINCT tenant FROM interlock.audit UNION ALL
		SELECT DISTINCT tenant FROM interlock.checkpoints UNION ALL
		SELECT DISTINCT tenant FROM interlock.rollup)`, nil, &tenants)
	return tenants, err
}

// Checkpoints visits the copies of a tenant's checkpoints, newest first.
func (l *Lake) Checkpoints(ctx context.Context, tenant string, visit func(number int64, note string) error) error {
	var number uint64
	var note string
	return l.Each(ctx, "SELECT number, note FROM interlock.checkpoints WHERE tenant = {tenant:String} ORDER BY number DESC",
		Params{"tenant": tenant}, []any{&number, &note}, func() error { return visit(int64(min(number, math.MaxInt64)), note) })
}

// RecordID returns the id that a row's leaf gives, or "" if there is no such row.
func (l *Lake) RecordID(ctx context.Context, tenant string, seq uint64) (string, error) {
	var id string
	err := l.one(ctx, "SELECT left(JSONExtractString(leaf, 'id'), 64) FROM interlock.audit WHERE tenant = {tenant:String} AND seq = {seq:UInt64} LIMIT 1",
		Params{"tenant": tenant, "seq": seq}, &id)
	return id, err
}

// Find returns the tenant, seq and leaf of a record, of any tenant for "".
func (l *Lake) Find(ctx context.Context, tenant, id string) (row Row, found bool, err error) {
	var seq uint64
	err = l.one(ctx, `SELECT toString(tenant), seq, leaf FROM interlock.audit
		WHERE id = {id:String} AND ({tenant:String} = '' OR tenant = {tenant:String}) AND JSONExtractString(leaf, 'id') = id LIMIT 1`,
		Params{"tenant": tenant, "id": id}, &row.Tenant, &seq, &row.Leaf)
	row.Seq = int64(seq)
	return row, row.Leaf != nil, err
}

// Hashes reads the tree that a checkpoint signs.
func (l *Lake) Hashes(ctx context.Context, c proof.Checkpoint) proof.Stored {
	return proof.Stored{Dropped: c.Dropped, Rows: func(seqs []int64) (map[int64][]byte, error) {
		rows := map[int64][]byte{}
		var seq uint64
		var hashes string
		return rows, l.Each(ctx, "SELECT seq, hashes FROM interlock.audit WHERE tenant = {tenant:String} AND seq IN {seqs:Array(UInt64)}",
			Params{"tenant": c.Tenant, "seqs": seqs}, []any{&seq, &hashes}, func() error {
				rows[int64(seq)] = []byte(hashes)
				return nil
			})
	}}
}

// saltedKey hashes each column of the rollup's key on its own, which ClickHouse
// does once for each distinct value and not for each row.
var saltedKey = func() (hashes string) {
	for _, f := range fields(api.RecordFilter{}) {
		if f.rolledUp() && f.list {
			hashes += ", arraySum(arrayMap(x -> sipHash64({salt:UInt64}, x), " + f.column + "))"
		} else if f.rolledUp() {
			hashes += ", sipHash64({salt:UInt64}, " + f.column + ")"
		}
	}
	return hashes
}()

// RollupAgrees reports whether a tenant's counts from an hour on are those of
// its rows, and include the given batch. It compares sums of salted hashes, so
// it needs no memory and holds while batches arrive.
func (l *Lake) RollupAgrees(ctx context.Context, tenant string, from time.Time, batch, salt uint64) (bool, error) {
	const scope = " WHERE tenant = {tenant:String} AND time >= toDateTime({from:Int64}, 'UTC')"
	weight := func(start, records string) string {
		return "bitOr(cityHash64({salt:UInt64}, toUnixTimestamp(" + start + ")" + saltedKey + "), 1) * (" + records +
			" + toUInt64(tokens_in) * intHash64({salt:UInt64}) + toUInt64(tokens_out) * intHash64({salt:UInt64} + 1))"
	}
	params := Params{"tenant": tenant, "from": max(from.Truncate(time.Hour).Unix(), 0), "salt": salt}
	var minutes, hours, minutesAsHours, rows, newest uint64
	err := l.one(ctx, fmt.Sprintf(
		"SELECT sumIf(%s, grain = 'minute'), sumIf(%[1]s, grain = 'hour'), sumIf(%s, grain = 'minute'), toUInt64(max(batch)) FROM interlock.rollup%s",
		weight("time", "records"), weight("toStartOfHour(time)", "records"), scope), params, &minutes, &hours, &minutesAsHours, &newest)
	if err != nil {
		return false, err
	}
	params["batch"] = max(batch, newest)
	err = l.one(ctx, "SELECT sum("+weight("toStartOfMinute(time)", "1")+") FROM interlock.audit"+scope+" AND batch <= {batch:UInt64}", params, &rows)
	return minutes == rows && hours == minutesAsHours, err
}
