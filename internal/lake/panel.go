package lake

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/interlock-guard/interlock/dashboards"
	"github.com/interlock-guard/interlock/internal/api"
)

// Panel runs the SQL of a dashboard's panel, on the rollup where that gives the
// same answer.
func (l *Lake) Panel(ctx context.Context, scope Scope, p dashboards.Panel, filter api.RecordFilter, every time.Duration) ([]api.Point, error) {
	if every < time.Second || every%time.Second != 0 {
		return nil, api.Errorf(http.StatusBadRequest, "every is whole seconds")
	}
	w, err := scope.where(filter)
	if err != nil {
		return nil, err
	}
	w.splitsAt(every)
	slot := fmt.Sprintf("toDateTime(intDiv(toUnixTimestamp(time), %d) * %[1]d, 'UTC') AS slot", every/time.Second)
	records := "(SELECT * FROM interlock.audit" + w.String() + ")"
	counts := "(SELECT " + slot + ", " + rollupKey + ", " + rollupFigures + " FROM " + records + " AS r GROUP BY ALL)"
	if w.grain > 0 {
		counts = fmt.Sprintf("(SELECT %s, * FROM interlock.rollup%s AND grain = %d)", slot, w, w.grain/time.Second)
	}
	var point api.Point
	var points []api.Point
	columns, into := "toString(name), toFloat64(value)", []any{&point.Name, &point.Value}
	if p.Kind.OverTime() {
		columns, into = columns+", slot", append(into, &point.Time)
	}
	sql := fmt.Sprintf("SELECT %s FROM (%s) LIMIT %d", columns, p.On(counts, records), maxGroups+1)
	err = l.Each(ctx, sql, w.params, into, func() error {
		if points = append(points, point); len(points) > maxGroups {
			return api.Errorf(http.StatusBadRequest, "a panel has at most %d points; make every longer or the range shorter", maxGroups)
		}
		return nil
	})
	return points, err
}
