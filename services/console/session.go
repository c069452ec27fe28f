package console

import (
	"cmp"
	"slices"
	"strings"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/provenance"
	"github.com/interlock-guard/interlock/internal/record"
)

// step is a record in its place in a session.
type step struct {
	row
	Traced []origin
	// LeavesPlan marks the first call outside each plan.
	LeavesPlan bool
}

// origin is where a value came from, with the step that brought it in if that is on the page.
type origin struct {
	record.Origin
	Step, Source string
}

func stepsOf(v *visit, records []api.Record) []step {
	steps := make([]step, len(records))
	brought := map[string]origin{} // by the words with which an origin ends
	drifted := false
	for i, r := range v.rows(records) {
		steps[i].row = r
		for _, o := range r.Origins {
			_, source, _ := strings.Cut(strings.Replace(o.From, "a trusted field of ", " in ", 1), " in ")
			traced := brought[source]
			traced.Origin = o
			steps[i].Traced = append(steps[i].Traced, traced)
		}
		for _, source := range r.Sources {
			if source.Dropped == "" {
				brought[provenance.Label(source.Label())] = origin{Step: r.ID, Source: source.ID}
			}
		}
		switch {
		case r.Type == events.TypeToolResult:
			brought[provenance.Label(r.ResultLabel())] = origin{Step: r.ID}
		case r.Type == events.TypePlan && !r.Refused():
			drifted = false
		case slices.Contains(r.Reasons, events.CodePlanDrift):
			steps[i].LeavesPlan, drifted = !drifted, true
		}
	}
	return steps
}

// Icon names a symbol of templates/shared/icons.html.
func (s step) Icon() string {
	return cmp.Or(map[events.Type]string{
		events.TypeMessage: "message", events.TypeContext: "file", events.TypePlan: "rows", events.TypeToolCall: "call",
		events.TypeToolResult: "result", events.TypeOutput: "message", events.TypeMemoryWrite: "inbox",
	}[s.Type], "person")
}

// Grounds are the verdict's reasons: in its own words if the content is open,
// and else with what each code means.
func (s step) Grounds() []events.Reason {
	if s.Content != nil && len(s.Content.Reasons) > 0 {
		return s.Content.Reasons
	}
	grounds := make([]events.Reason, len(s.Reasons))
	for i, code := range s.Reasons {
		grounds[i] = events.Reason{Code: code, Message: meanings[code]}
	}
	return grounds
}

type timeline struct {
	ID    string
	Steps []step
	// Next is the cursor of the steps that did not fit.
	Next string
	// Open means that the content is shown.
	Open bool

	// What the steps on the page say of the session.
	Denied, Held           int
	Agent, UserRef, Parent string
	Intents                []string
	Tainted, Flagged       bool
}

var sessionPage = page[timeline]{"session", "session", "Session", func(v *visit) (timeline, error) {
	t := timeline{ID: v.query.Get("id"), Open: v.posted()}
	trace, err := ask(v, api.Trace, api.TraceRequest{Session: t.ID, After: v.query.Get("after"), Content: t.Open, Purpose: v.Form("purpose")})
	t.Steps, t.Next = stepsOf(v, trace.Records), trace.Next
	for _, s := range t.Steps {
		switch s.Decision {
		case events.Deny:
			t.Denied++
		case events.RequireApproval:
			t.Held++
		}
		if s.Intent != "" && !slices.Contains(t.Intents, s.Intent) {
			t.Intents = append(t.Intents, s.Intent)
		}
		t.Agent, t.UserRef, t.Parent = cmp.Or(t.Agent, s.AgentID), cmp.Or(t.UserRef, s.UserRef), cmp.Or(t.Parent, s.ParentSession)
		t.Tainted, t.Flagged = t.Tainted || s.Tainted, t.Flagged || s.Flagged
	}
	return t, err
}}
