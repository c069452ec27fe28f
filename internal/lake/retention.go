package lake

import (
	"context"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/interlock-guard/interlock/internal/proof"
)

// contentExpired holds for a row whose content may be gone. A step that was not
// simply allowed is what an analyst will ask about, so it counts as high risk.
// Checkpoints are signed with this meaning: it is part of the stored format.
const contentExpired = `toUnixTimestamp64Second(time) < multiIf(
	risk IN ('high', 'forbidden') OR flagged OR decision IN ('deny', 'require_approval') OR would_decide IN ('deny', 'require_approval'), {high:Int64},
	risk = 'medium', {medium:Int64}, {low:Int64})`

func expiryParams(tenant string, r proof.Retention) Params {
	return Params{"tenant": tenant, "low": r.Expired[0].Unix(), "medium": r.Expired[1].Unix(), "high": r.Expired[2].Unix()}
}

const (
	expiredRows = " WHERE tenant = {tenant:String} AND notEmpty(content) AND " + contentExpired
	droppedRows = " WHERE tenant = {tenant:String} AND seq < {dropped:UInt64}"
)

// Due reports whether the lake still holds content, and rows, that a retention
// would allow to be absent.
func (l *Lake) Due(ctx context.Context, tenant string, r proof.Retention) (content, rows bool, err error) {
	params := expiryParams(tenant, r)
	params["dropped"] = r.Dropped.Size
	err = l.one(ctx, `SELECT
		toBool(assumeNotNull(EXISTS(SELECT 1 FROM interlock.audit`+expiredRows+` AND time < toDateTime64(greatest({low:Int64}, {medium:Int64}, {high:Int64}, 0), 0)))),
		toBool(assumeNotNull(EXISTS(SELECT 1 FROM interlock.audit`+droppedRows+`)))`, params, &content, &rows)
	return content, rows, err
}

// Expire deletes what a checkpoint allows to be absent, and waits until it is
// gone. The lake must have its copy of that checkpoint.
func (l *Lake) Expire(ctx context.Context, c proof.Checkpoint) error {
	content, rows, err := l.Due(ctx, c.Tenant, c.Retention)
	if err != nil {
		return err
	}
	params := expiryParams(c.Tenant, c.Retention)
	params["dropped"], params["before"] = c.Dropped.Size, max(c.DroppedBefore.Unix(), 0)
	var statements []string
	if rows {
		statements = append(statements,
			"ALTER TABLE interlock.rollup DELETE WHERE tenant = {tenant:String} AND toUnixTimestamp(time) + toInt16(grain) <= {before:Int64}",
			"ALTER TABLE interlock.audit DELETE"+droppedRows)
	}
	if content {
		statements = append(statements, "ALTER TABLE interlock.audit UPDATE content = ''"+expiredRows)
	}
	for _, statement := range statements {
		if err := l.Exec(with(ctx, clickhouse.Settings{"mutations_sync": 1}), statement, params); err != nil {
			return err
		}
	}
	return nil
}
