package lake

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/interlock-guard/interlock/internal/api"
)

const maxGroups = 10_000

// Count groups records, in the rollup where that gives the same answer.
func (l *Lake) Count(ctx context.Context, scope Scope, req api.CountRequest) (api.Counts, error) {
	every := time.Duration(req.Every)
	if len(req.By) > 3 || req.Limit < 0 || req.Limit > maxGroups || every%time.Second != 0 {
		return api.Counts{}, api.Errorf(http.StatusBadRequest, "by takes up to 3 fields, limit is at most %d, and every is whole seconds", maxGroups)
	}
	w, err := scope.where(req.RecordFilter)
	if err != nil {
		return api.Counts{}, err
	}
	w.splitsAt(every)
	columns, keys := "toInt64(0) AS slot", []string(nil)
	if every > 0 {
		columns = fmt.Sprintf("toInt64(intDiv(toUnixTimestamp(time), %d) * %[1]d) AS slot", every/time.Second)
	}
	for i, name := range req.By {
		f, err := fieldNamed(name)
		if err != nil {
			return api.Counts{}, err
		}
		if w.uses(f); f.list {
			f.column = "arrayJoin(" + f.column + ")"
		}
		keys = append(keys, fmt.Sprint("key", i))
		columns += ", " + f.column + " AS " + keys[i]
	}
	table, records, latency := "interlock.audit AS r", "count()", "quantilesBFloat16If(0.5, 0.99)("+roundedLatency+", latency_us > 0)"
	if w.grain > 0 {
		w.and(fmt.Sprintf("grain = %d", w.grain/time.Second))
		table, records, latency = "interlock.rollup", "sum(records)", "quantilesBFloat16Merge(0.5, 0.99)(latency_us)"
	}
	if !req.Latency {
		latency = "[0., 0.]"
	}
	limit := cmp.Or(req.Limit, 1000)
	groupBy := strings.Join(append([]string{"slot"}, keys...), ", ")
	sql := fmt.Sprintf("SELECT %s, %s AS n, sum(tokens_in), sum(tokens_out), %s FROM %s%s GROUP BY %s HAVING n > 0 ORDER BY slot, n DESC, %[6]s LIMIT %d",
		columns, records, latency, table, w, groupBy, limit+1)

	var (
		counts    api.Counts
		slot      int64
		quantiles []float64
		g         = api.Group{Keys: make([]string, len(keys))}
	)
	into := []any{&slot}
	for i := range g.Keys {
		into = append(into, &g.Keys[i])
	}
	err = l.Each(ctx, sql, w.params, append(into, &g.Records, &g.TokensIn, &g.TokensOut, &quantiles), func() error {
		if counts.More = len(counts.Groups) == limit; counts.More {
			return nil
		}
		group := g
		group.Keys = slices.Clone(g.Keys)
		if every > 0 {
			group.Time = time.Unix(slot, 0).UTC()
		}
		if !math.IsNaN(quantiles[0]) {
			group.P50Micros, group.P99Micros = quantiles[0], quantiles[1]
		}
		counts.Groups = append(counts.Groups, group)
		return nil
	})
	return counts, err
}

func fieldNamed(name string) (field, error) {
	var names []string
	for _, f := range fields(api.RecordFilter{}) {
		if f.name == name {
			return f, nil
		}
		names = append(names, f.name)
	}
	return field{}, api.Errorf(http.StatusBadRequest, "by takes these fields: %s", strings.Join(names, ", "))
}

// RolledUp reports whether the rollup keeps the field of a filter, so that a
// count by it need not read the records.
func RolledUp(name string) bool {
	w := where{grain: time.Hour}
	f, err := fieldNamed(name)
	w.uses(f)
	return err == nil && w.grain > 0
}
