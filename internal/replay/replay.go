// Package replay judges past records again, from the redacted content that the
// lake has kept: under a new policy, or as the case of a policy test.
//
// What was kept is not all that was sent. So each step is also judged by the
// policy that decided it, and counts only if that gives the recorded verdict.
package replay

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/simulate"
	"github.com/interlock-guard/interlock/internal/step"
)

// Report says what a policy would have done with past steps.
type Report struct {
	Unchanged int       `json:"unchanged"`
	Changed   []Finding `json:"changed"`
	// Following counts the results and retries of calls that it would have treated otherwise.
	Following int       `json:"following"`
	Unjudged  []Finding `json:"unjudged"`
}

// Finding is a step whose verdict would change, or that cannot be judged.
type Finding struct {
	Record    string          `json:"record"`
	Time      time.Time       `json:"time"`
	Tenant    string          `json:"tenant"`
	SessionID string          `json:"session_id"`
	Type      events.Type     `json:"type"`
	Tool      string          `json:"tool,omitempty"`
	Was       events.Decision `json:"was"`
	Would     events.Decision `json:"would,omitempty"`
	Why       string          `json:"why"`
}

// Policies returns the policy that a record's version names.
type Policies func(version string) (*policy.Policy, error)

// Replay takes records in their order.
type Replay struct {
	Report
	policy     *policy.Policy
	past       Policies
	then, anew worlds
	// differs remembers what [differ] said, by version, type and tool.
	differs map[[3]string]bool
}

// New starts a replay under a policy.
func New(p *policy.Policy, past Policies, judges step.Judges) *Replay {
	return &Replay{policy: p, past: past, then: newWorlds(judges), anew: newWorlds(judges), differs: map[[3]string]bool{}}
}

var errNotReproduced = errors.New("what was kept does not give the recorded verdict: a value is masked, or an earlier step is missing")

// Take judges one record, and passes over those that are no step.
func (p *Replay) Take(r *api.Record) {
	if !isStep(r) {
		return
	}
	f := Finding{Record: r.ID, Time: r.Time, Tenant: r.Tenant, SessionID: r.SessionID, Type: r.Type, Tool: r.Tool, Was: cmp.Or(r.WouldDecide, r.Decision)}
	if err := p.judge(r, f); err != nil {
		f.Why = err.Error()
		p.Unjudged = append(p.Unjudged, f)
	}
}

func (p *Replay) judge(r *api.Record, f Finding) error {
	s, err := rebuild(r)
	if err != nil {
		return err
	}
	anew, err := p.anew.play(p.policy, r, s)
	if err != nil {
		return err
	}
	old, err := p.past(r.PolicyVersion)
	if err != nil {
		return err
	}
	then, err := p.then.play(old, r, s)
	switch would := decision(anew); {
	case err != nil:
		return err
	case would == events.Deny && slices.ContainsFunc(valueFree, anew.Has) && !slices.ContainsFunc(valueFree, then.Has):
	case anew.Has(events.CodeLookupFailed) && !slices.Contains(r.Reasons, events.CodeLookupFailed):
		return errors.New("the policy needs a look-up whose answer was not kept")
	case !reproduces(r, then):
		return errNotReproduced
	case anew.Has(events.CodeUnknownAction) && !then.Has(events.CodeUnknownAction), would == events.Duplicate && f.Was != would:
		p.Following++
		return nil
	case p.blind(r, s, old):
		return errors.New("the policy changes how values are judged, and some of this step's were not kept")
	}
	f.Would, f.Why = decision(anew), describe(anew.Reasons)
	if f.Would == f.Was {
		if old.Observes() || p.policy.Observes() || same(then.Content, anew.Content) {
			p.Unchanged++
			return nil
		}
		f.Why = "other content would pass"
	}
	p.Changed = append(p.Changed, f)
	return nil
}

// valueFree are the refusals that hold whatever the arguments were.
var valueFree = []events.Code{events.CodeUnknownTool, events.CodeForbiddenTool, events.CodeRole}

var mask = regexp.MustCompile(`\[[A-Z][A-Z0-9_]+\]`)

// blind reports whether the two policies could disagree on something that was not kept.
func (p *Replay) blind(r *api.Record, s simulate.Step, old *policy.Policy) bool {
	key := [3]string{r.PolicyVersion, string(r.Type), r.Tool}
	differs, known := p.differs[key]
	if !known {
		differs = !same(readsValues(old, r), readsValues(p.policy, r))
		p.differs[key] = differs
	}
	if !differs {
		return false
	}
	c := r.Content
	kept := []any{c.Text, c.Items, c.Steps, c.Arguments, c.Result, c.Resource}
	return mask.Match(encode(kept)) || slices.ContainsFunc(r.Sources, func(s record.Source) bool { return s.Dropped != "" }) ||
		// With a resource, the user's id is compared to it, and is a pseudonym in both.
		s.Call != nil && s.Resource == nil && bytes.Contains(encode(readsValues(p.policy, r)), []byte("user.id"))
}

// readsValues gives the parts of a policy that look at the values of such a step.
func readsValues(p *policy.Policy, r *api.Record) []any {
	parts := []any{p.Redaction, p.Detection, p.TrustedDomains}
	switch r.Type {
	case events.TypeContext:
		parts = append(parts, p.Context)
	case events.TypeToolCall, events.TypeToolResult:
		if tool := p.Tools[r.Tool]; tool != nil {
			parts = append(parts, tool, p.RulesFor(tool, []*events.Intent{{Name: r.Intent}}), tool.Budgets)
		}
	}
	return parts
}

func encode[T any](value T) []byte {
	encoded, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		return nil
	}
	return encoded
}

// same is false of what cannot be encoded.
func same[T any](a, b T) bool {
	first := encode(a)
	return first != nil && bytes.Equal(first, encode(b))
}

func decision(v events.Verdict) events.Decision { return cmp.Or(v.WouldDecide, v.Decision) }

func reproduces(r *api.Record, v events.Verdict) bool {
	return decision(v) == cmp.Or(r.WouldDecide, r.Decision) && sameCodes(r.Reasons, v.Reasons)
}

// worlds are the tenants' states under one line of policies.
type worlds struct {
	judges  step.Judges
	tenants map[string]*simulate.World
	// approvals gives the one asked for here by the one on record.
	approvals map[string]string
}

func newWorlds(judges step.Judges) worlds {
	return worlds{judges: judges, tenants: map[string]*simulate.World{}, approvals: map[string]string{}}
}

func (ws worlds) play(p *policy.Policy, r *api.Record, s simulate.Step) (events.Verdict, error) {
	w := ws.tenants[r.Tenant]
	if w == nil {
		w = simulate.New(p, ws.judges)
		w.Tenant, ws.tenants[r.Tenant] = r.Tenant, w
	}
	w.Policy, w.Now, w.Resource = p, r.Time, nil
	if answer := answerBefore(r); answer != "" {
		_ = w.Answer(ws.approvals[r.ApprovalID], answer == "approve") // this policy may have asked for none
	}
	v, err := w.Play(s)
	if err != nil {
		return v, errors.New("what was kept of it is no whole event")
	}
	if v.Approval != nil && r.ApprovalID != "" {
		ws.approvals[r.ApprovalID] = v.Approval.ID
	}
	return v, nil
}
