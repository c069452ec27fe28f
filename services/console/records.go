package console

import (
	"cmp"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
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

// export hands on the audit service's own, which keeps text from becoming a formula.
func export(v *visit) error {
	s, err := v.scope("records", "24h", recordFields)
	if err != nil {
		return err
	}
	params := s.params()
	params.Set("format", v.query.Get("format"))
	name := cmp.Or(map[string]string{"csv": "records.csv", "ocsf": "records.ocsf.jsonl"}[params.Get("format")], "records.jsonl")
	return v.relay(v.r.Context(), api.Export.Spec, params, download{v.w, name})
}

// download has a browser save an answer, unless that is a problem.
type download struct {
	http.ResponseWriter
	name string
}

func (d download) WriteHeader(status int) {
	if status == http.StatusOK {
		d.Header().Set("Content-Disposition", "attachment; filename="+d.name)
	}
	d.ResponseWriter.WriteHeader(status)
}

func proof(v *visit) error {
	answer, err := ask(v, api.Prove, api.ProveRequest{ID: v.query.Get("id")})
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	download{v.w, "record.tlog-proof"}.WriteHeader(http.StatusOK)
	_, _ = io.WriteString(v.w, answer.Proof) // the browser has gone
	return nil
}

type detail struct {
	Step    step
	Leaf    string
	Reviews []row
}

var recordPage = page[detail]{"record", "record", "Record", func(v *visit) (d detail, err error) {
	found, err := ask(v, api.Search, api.SearchRequest{RecordFilter: api.RecordFilter{ID: []string{v.query.Get("id")}}, Limit: 1})
	if err != nil {
		return d, err
	}
	if len(found.Records) == 0 {
		return d, api.Errorf(http.StatusNotFound, "the lake has no such record; a new one takes up to 2 seconds")
	}
	d.Step = stepsOf(v, found.Records)[0]
	leaf, err := json.Marshal(d.Step.Meta, json.Deterministic(true))
	if d.Leaf = indent(leaf); err != nil || d.Step.Decision == "" {
		return d, err
	}
	found, err = ask(d.Step.V, api.Search, api.SearchRequest{Limit: 1000, RecordFilter: api.RecordFilter{
		From: d.Step.Time.Add(-time.Minute), Session: []string{d.Step.SessionID}, Type: []string{string(record.TypeReview)},
	}})
	d.Reviews = v.rows(slices.DeleteFunc(found.Records, func(r api.Record) bool { return r.Target != d.Step.ID }))
	return d, err
}}

func review(v *visit) (notice, error) {
	_, err := ask(v, api.ReviewVerdict, api.Review{ID: v.query.Get("id"), Mark: api.Mark(v.Form("mark")), Note: v.Form("note")})
	return notice{Text: "Marked: " + label(v.Form("mark")) + "."}, err
}

// Refused reports whether the step was denied or held.
func (r row) Refused() bool { return r.Decision == events.Deny || r.Decision == events.RequireApproval }
