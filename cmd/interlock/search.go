package main

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/duration"
)

// filtered holds the flags that pick records.
type filtered struct {
	Filter api.RecordFilter  `embed:"" group:"Filters"`
	Since  duration.Duration `group:"Filters" help:"Only this far back, such as 2h or 7d."`
}

func (f filtered) filter() api.RecordFilter {
	if from := since(f.Since); from.After(f.Filter.From) {
		f.Filter.From = from
	}
	for i, name := range f.Filter.Type {
		if !strings.HasPrefix(name, "interlock.") {
			f.Filter.Type[i] = "interlock." + name + ".v1" // as the tables print it
		}
	}
	return f.Filter
}

// readTime takes a time with no zone for local, as the tables print it.
func readTime(ctx *kong.DecodeContext, target reflect.Value) error {
	var text string
	if err := ctx.Scan.PopValueInto("time", &text); err != nil {
		return err
	}
	t := api.ParseTime(text, time.Local)
	if t.IsZero() {
		return fmt.Errorf("%q is no time such as 2027-01-31, 2027-01-31T09:00 or 2027-01-31T09:00:00Z", text)
	}
	target.Set(reflect.ValueOf(t))
	return nil
}

func since(d duration.Duration) time.Time {
	if d == 0 {
		return time.Time{}
	}
	return time.Now().Add(-time.Duration(d))
}

type searchCmd struct {
	remote
	filtered
	By     []string          `placeholder:"FIELD" help:"Count by up to three fields, such as tool,decision, in place of listing."`
	Every  duration.Duration `help:"Count by time, such as 1h, in place of listing."`
	Before string            `placeholder:"CURSOR" help:"Go on from an earlier page."`
	Limit  int               `help:"At most this many rows (default: 100 records, or 1000 counts)."`
}

func (c searchCmd) Run(ctx context.Context, cfg config.Config) error {
	if len(c.By) > 0 || c.Every > 0 {
		return call(ctx, cfg, c.remote, api.Count, api.CountRequest{RecordFilter: c.filter(), By: c.By, Every: c.Every, Limit: c.Limit}, c.printCounts)
	}
	req := api.SearchRequest{RecordFilter: c.filter(), Before: c.Before, Limit: c.Limit}
	return call(ctx, cfg, c.remote, api.Search, req, func(page api.Page) {
		printTable(page.Records, "No record matches.", "TIME TENANT SESSION STEP DECISION DETAIL RECORD", func(r api.Record) []string {
			return []string{when(r.Time), r.Tenant, r.SessionID, stepName(r.Type), string(r.Decision), detail(r), r.ID}
		})
		if page.Next != "" {
			fmt.Println("There are more: --before", page.Next)
		}
	})
}

func (c searchCmd) printCounts(counts api.Counts) {
	rows := [][]string{append(append([]string{"time"}, c.By...), "records")}
	for _, g := range counts.Groups {
		rows = append(rows, append(append([]string{when(g.Time)}, g.Keys...), fmt.Sprint(g.Records)))
	}
	if c.Every == 0 {
		for i := range rows {
			rows[i] = rows[i][1:]
		}
	}
	printRows(rows)
	if counts.More {
		fmt.Println("There are more: raise --limit, or narrow the filter.")
	}
}
