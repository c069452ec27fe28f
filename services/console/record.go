package console

import (
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/record"
)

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
