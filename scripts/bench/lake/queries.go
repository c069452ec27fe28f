package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/duration"
	"github.com/interlock-guard/interlock/internal/lake"
)

const runs = 9

// question is one request of an analyst, about the given session where it needs one.
type question struct {
	name  string
	route api.Spec
	ask   func(session int) any
	// proof is in every right answer, so that an empty one is not timed.
	proof string
}

func questions(t traffic) []question {
	month := api.RecordFilter{From: t.end.Add(-span).Truncate(time.Hour)}
	count := func(name string, req api.CountRequest) question {
		req.RecordFilter = month
		return question{name, api.Count.Spec, func(int) any { return req }, `"records"`}
	}
	return []question{
		{"trace", api.Trace.Spec, func(s int) any { return api.TraceRequest{Session: sessionID(s)} }, "interlock.output.v1"},
		{"impact of a document", api.Impact.Spec, func(s int) any { return api.ImpactRequest{Source: document(s)} }, `"tool"`},
		{"impact of one that all read", api.Impact.Spec, func(int) any { return api.ImpactRequest{Source: commonDocument} }, `"session_id"`},
		{"impact of a value", api.Impact.Spec, func(s int) any { return api.ImpactRequest{Value: customer(s)} }, `"tool"`},
		{"search for denials", api.Search.Spec, func(int) any { return api.SearchRequest{RecordFilter: api.RecordFilter{Decision: []string{"deny"}}} }, `"deny"`},
		count("decisions over 30 days", api.CountRequest{By: []string{"decision"}, Every: duration.Duration(6 * time.Hour)}),
		count("top rules", api.CountRequest{By: []string{"rule"}}),
		count("latency over 30 days", api.CountRequest{Every: duration.Duration(6 * time.Hour), Latency: true}),
	}
}

// timeQuestions asks over the bus, as the gateway does.
func timeQuestions(ctx context.Context, conn *nats.Conn, l *lake.Lake, t traffic) error {
	analyst := api.Caller{Name: "bench", Role: api.Analyst, Tenant: t.tenant}
	for _, q := range questions(t) {
		err := timeRuns(ctx, l, t, q.name, func(session int) error {
			body, err := json.Marshal(q.ask(session))
			if err != nil {
				return err
			}
			answer := httptest.NewRecorder()
			if err := q.route.Forward(ctx, conn, analyst, nil, body, answer); err != nil {
				return err
			}
			if answer.Code != http.StatusOK || !strings.Contains(answer.Body.String(), q.proof) {
				return fmt.Errorf("wrong answer: %.300s", answer.Body)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// timeRuns shows how long something takes, each time for another session.
func timeRuns(ctx context.Context, l *lake.Lake, t traffic, name string, once func(session int) error) error {
	cpuBefore, rowsBefore, err := lakeWork(ctx, l)
	if err != nil {
		return err
	}
	var took []time.Duration
	for run := range runs {
		start := time.Now()
		if err := once(t.sessions() * (run + 1) / (runs + 1)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		took = append(took, time.Since(start))
	}
	slices.Sort(took)
	cpu, rows, err := lakeWork(ctx, l)
	show(name, "%d ms median, %d ms slowest of %d; each reads %d rows in %d ms of CPU",
		took[runs/2].Milliseconds(), took[runs-1].Milliseconds(), runs, (rows-rowsBefore)/runs, (cpu-cpuBefore)/runs/1000)
	return err
}

// lakeWork is what ClickHouse has done so far, which a busy machine hardly changes.
func lakeWork(ctx context.Context, l *lake.Lake) (cpuMicros, rows uint64, err error) {
	err = l.Each(ctx, `SELECT sumIf(value, event IN ('UserTimeMicroseconds', 'SystemTimeMicroseconds')), sumIf(value, event = 'SelectedRows')
		FROM system.events`, nil, []any{&cpuMicros, &rows}, nil)
	return cpuMicros, rows, err
}
