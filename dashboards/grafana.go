package dashboards

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// object is JSON in Grafana's format, which we do not own.
type object = map[string]any

var dataSource = object{"type": "grafana-clickhouse-datasource", "uid": "interlock"}

// variables are the filters of a dashboard, and their columns. The value of one
// is in hex, because Grafana's quoting does not escape a backslash.
var variables = [][2]string{{"tenant", "tenant"}, {"agent", "agent_id"}, {"tool", "tool"}, {"model", "model"}}

// grafanaTables spells $counts and $records in the macros of the data source.
func grafanaTables() (counts, records string) {
	var filters strings.Builder
	for _, v := range variables {
		fmt.Fprintf(&filters, "\n    AND hasAny(['all', hex(%s)], [${%s:singlequote}])", v[1], v[0])
	}
	counts = `(
  WITH if($__toTime - $__fromTime > 43200, 3600, 60) AS seconds, seconds * (1 + intDiv($__interval_s - 1, seconds)) AS step
  SELECT toDateTime(intDiv(toUnixTimestamp(time), step) * step, 'UTC') AS slot, *
  FROM interlock.rollup
  WHERE grain = seconds AND time > $__fromTime - seconds AND time <= $__toTime` + filters.String() + "\n)"
	return counts, "(\n  SELECT * FROM interlock.audit\n  WHERE $__timeFilter(time)" + filters.String() + "\n)"
}

// Grafana gives the dashboard as a file for Grafana's ClickHouse data source.
func (d Dashboard) Grafana() ([]byte, error) {
	var filters, panels []object
	for _, v := range variables {
		filters = append(filters, object{
			"type": "query", "name": v[0], "datasource": dataSource, "refresh": 1, "multi": true, "includeAll": true, "allValue": "'all'",
			"current": object{"text": "All", "value": "$__all"},
			"query":   fmt.Sprintf("SELECT DISTINCT hex(%s) AS value, %[1]s AS text FROM interlock.rollup WHERE grain = 'hour' AND text != '' ORDER BY text LIMIT 1000", v[1]),
		})
	}
	const columns = 24
	x, y := 0, 0
	for i, p := range d.Panels {
		width, height := p.Kind.size()
		panel := p.grafana()
		panel["id"], panel["gridPos"] = i+1, object{"x": x, "y": y, "w": width, "h": height}
		panels = append(panels, panel)
		if x += width; x >= columns {
			x, y = 0, y+height
		}
	}
	file, err := json.Marshal(object{
		"uid": "interlock-" + d.ID, "title": "Interlock: " + d.Title, "tags": []string{"interlock"}, "schemaVersion": 41, "editable": false,
		"description": "Generated from dashboards/panels.go by go generate.",
		"time":        object{"from": "now-24h", "to": "now"}, "refresh": "1m", "graphTooltip": 1,
		"templating": object{"list": filters}, "panels": panels,
	}, json.Deterministic(true), jsontext.WithIndent("  "))
	return append(file, '\n'), err
}

func (k Kind) size() (width, height int) {
	switch k {
	case Figures:
		return 24, 4
	case Ranking:
		return 8, 8
	}
	return 12, 9
}

func (p Panel) grafana() object {
	const timeSeries, table = 0, 1 // the data source's formats
	target := object{"refId": "A", "datasource": dataSource, "editorType": "sql", "rawSql": p.On(grafanaTables()), "format": table, "queryType": "table"}
	defaults := object{"unit": "short", "noValue": p.Empty, "color": object{"mode": "palette-classic"}}
	if p.Unit != "" {
		defaults["unit"] = p.Unit
	}
	fields := object{"defaults": defaults}
	panel := object{"title": p.Title, "description": p.About, "datasource": dataSource, "targets": []object{target}, "fieldConfig": fields}
	if !p.Kind.OverTime() {
		panel["type"] = map[Kind]string{Figures: "stat", Ranking: "bargauge"}[p.Kind]
		panel["options"] = object{"reduceOptions": object{"values": true, "fields": "/^value$/"}, "orientation": map[Kind]string{Figures: "vertical", Ranking: "horizontal"}[p.Kind]}
		defaults["min"] = 0
		return panel
	}
	panel["type"], panel["maxDataPoints"] = "timeseries", 120
	target["format"], target["queryType"] = timeSeries, "timeseries"
	defaults["displayName"] = "${__field.labels.name}"
	if p.Kind == Bars {
		defaults["custom"] = object{"drawStyle": "bars", "fillOpacity": 80, "stacking": object{"mode": "normal"}}
	}
	return panel
}
