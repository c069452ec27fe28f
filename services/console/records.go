package console

import (
	"cmp"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/interlock-guard/interlock/dashboards"
	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/lake"
	"github.com/interlock-guard/interlock/internal/record"
)

// row is a record, and the visit from which to link to its tenant.
type row struct {
	api.Record
	V *visit
	// Mixed means that the rows beside it may be other tenants'.
	Mixed bool
}

func (v *visit) rows(records []api.Record) []row {
	rows := make([]row, len(records))
	for i, r := range records {
		rows[i] = row{r, v.In(r.Tenant), v.AllTenants()}
	}
	return rows
}

// FindingTypes lists each once.
func (r row) FindingTypes() []string {
	var types []string
	for _, f := range r.Findings {
		types = append(types, f.Type)
	}
	slices.Sort(types)
	return slices.Compact(types)
}

// Mark is the one that a review gave.
func (r row) Mark() string {
	if r.Type != record.TypeReview || len(r.Rules) == 0 {
		return ""
	}
	return r.Rules[0]
}

type search struct {
	Scope scope
	Chart []panel
	Rows  []row
	// Older is the cursor of the next page.
	Older string
}

var recordsPage = page[search]{"records", "records", "Records", func(v *visit) (s search, err error) {
	if s.Scope, err = v.scope("records", "24h", recordFields); err != nil {
		return s, err
	}
	var asking errgroup.Group
	asking.Go(func() error {
		found, err := askWith(v, api.Search, s.Scope.params(), api.SearchRequest{Before: v.query.Get("before"), Limit: 50})
		s.Rows, s.Older = v.rows(found.Records), found.Next
		return err
	})
	// A chart of anything else would have to read every record in the range.
	if !slices.ContainsFunc(s.Scope.Filters(), func(f choice) bool { return !lake.RolledUp(f.Name) }) {
		asking.Go(func() (err error) {
			decisions, _ := dashboards.Find("decisions")
			s.Chart, err = s.Scope.panels(decisions)
			return err
		})
	}
	err = asking.Wait()
	return s, err
}}

// Decisions are the filters that take one click.
func (s search) Decisions() (choices []choice) {
	for _, decision := range []string{"", "deny", "require_approval", "allow"} {
		choices = append(choices, choice{
			Name: cmp.Or(label(decision), "All"), Link: s.Scope.Link("records", "decision", decision),
			Current: len(s.Scope.filter["decision"]) < 2 && s.Scope.filter.Get("decision") == decision,
		})
	}
	return choices
}

// Refused reports whether the step was denied or held.
func (r row) Refused() bool { return r.Decision == events.Deny || r.Decision == events.RequireApproval }
