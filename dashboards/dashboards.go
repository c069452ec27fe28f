// Package dashboards holds the SQL of every panel, once. The console runs it
// through the audit service, and the Grafana files are generated from it.
//
// A panel's SQL reads one of two tables, which whoever runs it narrows to a
// tenant, a time range and the filters:
//
//	$counts   the columns of interlock.rollup, and slot, the start of a step of the chart
//	$records  the columns of interlock.audit
//
// It gives the columns name and value, after slot if it is drawn over time.
package dashboards

//go:generate go run ./generate

import (
	"maps"
	"net/url"
	"slices"
	"strings"
)

// Kind is how a panel is drawn.
type Kind string

// The kinds of panel.
const (
	Figures Kind = "figures" // a large number for each name
	Bars    Kind = "bars"    // over time, stacked
	Lines   Kind = "lines"   // over time
	Ranking Kind = "ranking" // the largest first
)

// OverTime reports whether the panel's SQL has the column slot.
func (k Kind) OverTime() bool { return k == Bars || k == Lines }

// Panel is one question to the lake.
type Panel struct {
	ID, Title string
	// About says what is counted, and Empty what it means that nothing was.
	About, Empty string
	Kind         Kind
	// Unit is "ms", or empty for a count.
	Unit string
	SQL  string

	// The records behind a value: those that match filter and have the value's
	// name in field, or else those that match its entry of named.
	filter url.Values
	field  string
	named  map[string]url.Values
}

// Rows gives the filter of a search for the records behind a value.
func (p Panel) Rows(name string) url.Values {
	rows := url.Values{}
	maps.Copy(rows, p.filter)
	maps.Copy(rows, p.named[name])
	if p.field != "" {
		rows.Set(p.field, name)
	}
	return rows
}

// On gives the panel's SQL with the two tables filled in.
func (p Panel) On(counts, records string) string {
	return strings.NewReplacer("$counts", counts, "$records", records).Replace(strings.TrimSpace(p.SQL))
}

// Dashboard is panels in the order in which they are shown.
type Dashboard struct {
	ID, Title string
	Panels    []Panel
}

// All lists the dashboards.
var All = []Dashboard{Overview, Usage}

// Find returns the panel with an id.
func Find(id string) (Panel, bool) {
	for _, d := range All {
		if i := slices.IndexFunc(d.Panels, func(p Panel) bool { return p.ID == id }); i >= 0 {
			return d.Panels[i], true
		}
	}
	return Panel{}, false
}

// IDs lists those of the dashboard's panels.
func (d Dashboard) IDs() []string {
	ids := make([]string, len(d.Panels))
	for i, p := range d.Panels {
		ids[i] = p.ID
	}
	return ids
}
