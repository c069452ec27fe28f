package lake

import (
	"context"
	"fmt"

	"github.com/interlock-guard/interlock/internal/api"
)

// usedQueries each give a tenant, a name, a digest, a version and a time, for
// the rows that a WHERE clause in the place of %s lets through.
var usedQueries = map[api.AssetKind]string{
	api.AssetTool: `SELECT tenant, tool, '', '', max(time) FROM interlock.audit %s
		AND type = 'interlock.tool.call.v1' AND decision = 'allow' GROUP BY tenant, tool`,
	api.AssetModel: `SELECT tenant, model, '', argMax(prompt_version, time), max(time) FROM interlock.audit %s
		AND model != '' GROUP BY tenant, model`,
	// Of a skill's items, the last is its text.
	api.AssetSkill: `SELECT tenant, s.id, argMax(s.digest, (time, n)), argMax(s.version, (time, n)), max(time) FROM (
			SELECT tenant, time, JSONExtract(leaf, 'sources', 'Array(Tuple(id String, kind String, version String, digest String, dropped String))') AS items
			FROM interlock.audit %s AND type = 'interlock.context.v1' AND decision = 'allow' AND position(leaf, '"kind":"skill"') > 0
		) ARRAY JOIN items AS s, arrayEnumerate(items) AS n WHERE s.kind = 'skill' AND s.dropped = '' GROUP BY tenant, s.id`,
}

// Used lists the tools that were released, the skills that were read and the
// models that were named, with the last time of each.
func (l *Lake) Used(ctx context.Context, scope Scope) ([]api.Asset, error) {
	w, err := scope.where(api.RecordFilter{})
	if err != nil {
		return nil, err
	}
	var used []api.Asset
	for kind, query := range usedQueries {
		a := api.Asset{Kind: kind}
		sql := fmt.Sprintf(query+" ORDER BY 5 DESC LIMIT %d", w, maxGroups)
		err := l.Each(ctx, sql, w.params, []any{&a.Tenant, &a.Name, &a.Digest, &a.Detail, &a.LastUsed}, func() error {
			used = append(used, a)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return used, nil
}
