// Package step is the deciding of one event: policy, state, event and time in;
// a record out. It has no effects of its own, so the same code serves live
// traffic, policy tests and replays.
package step

import (
	"slices"
	"strconv"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/budget"
	"github.com/interlock-guard/interlock/internal/jsonv"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/ledger"
	"github.com/interlock-guard/interlock/internal/outcall"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/provenance"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/session"
	"github.com/interlock-guard/interlock/internal/vault"
)

// Judge is a service's part in deciding a type of event. It runs also for a step
// that is already refused, so that the record shows what was tried, and for a
// retry, whose content is made again. It changes state only while [Step.Proceeds].
// An error makes a recorded deny, unless it is an [*events.Problem].
type Judge func(*Step) error

// Judges are a service's, by type.
type Judges map[events.Type]Judge

// Input is all that a decision depends on.
type Input struct {
	Event    *Event
	Now      time.Time
	Policy   *policy.Policy
	MaxRisk  policy.Risk
	Switches kill.Board

	// Session must not be changed: see [Outcome.Change].
	Session *session.State
	// Heritage is from the parent session, when the session is due to take it.
	Heritage *session.Change
	// First is the earlier answer to this same event, if it is a retry.
	First *events.Verdict
	// FirstSources are the context items as that answer left them on record.
	FirstSources []record.Source

	Ledger ledger.Ledger
	// Lookup asks a system of record for a JSON value, once for each event.
	Lookup func(outcall.Request) (any, error)
	// Sandbox is nil where nothing will run, as in a policy's tests.
	Sandbox Sandbox

	// Key is the tenant's. UserRef and Sealer are the event's user's.
	Key     vault.Key
	UserRef string
	Sealer  *vault.Sealer
}

// Outcome is the verdict and its record.
type Outcome struct {
	// A judge fills in the content of Verdict whatever the decision; it is
	// dropped unless the step is allowed.
	Verdict events.Verdict
	Meta    record.Meta
	Content record.Content
	Change  session.Change
	// Marks are those by which a kill switch can stop the step.
	Marks []kill.Mark
	// Trips are the switches that rules want flipped.
	Trips []kill.Switch
	// Releases marks a side effect, which must not be committed past a kill.
	Releases bool
	// Effect is set when the step releases a tool to the gate itself.
	Effect *Effect
	// Unrecorded marks a verdict that changes nothing and needs no record.
	Unrecorded bool
	// ledgerStands is false when what was put in the ledger must be dropped.
	ledgerStands bool
}

// Step is one decision under way.
type Step struct {
	Input
	Outcome
	// Roles are the user's, capped by the parent session's.
	Roles []string

	rulings
}

// Rights are what the session's tools depend on.
func (s *Step) Rights() policy.Rights {
	intents := s.Session.Intents()
	if s.Change.Intent != nil {
		intents[len(intents)-1] = s.Change.Intent
	}
	return policy.Rights{Tenant: s.Event.Tenant, Roles: s.Roles, MaxRisk: s.MaxRisk, Intents: intents}
}

// Tainted reports whether the model has read untrusted text, this step included.
func (s *Step) Tainted() bool { return s.Session.Tainted || s.Change.Tainted }

// Tracker reads the session's provenance.
func (s *Step) Tracker() provenance.Tracker {
	return provenance.Tracker{Key: s.Key, TrustedDomains: s.Policy.TrustedDomains, State: &s.Session.Provenance}
}

// Learn adds to the session's provenance.
func (s *Step) Learn(delta provenance.Delta) {
	s.Change.Provenance = append(s.Change.Provenance, delta...)
}

// Turn returns the turn's counters, for changing them.
func (s *Step) Turn() *session.Turn {
	if s.Change.Turn == nil {
		turn := s.Session.Turn
		s.Change.Turn = &turn
	}
	return s.Change.Turn
}

// Spender says whose budgets the step draws on.
func (s *Step) Spender() budget.Spender {
	spender := budget.Spender{Key: s.Key, UserRef: s.UserRef, Session: s.Event.SessionID, Turn: s.Session.Turn.Number}
	if s.Change.Turn != nil {
		spender.Turn = s.Change.Turn.Number
	}
	if s.Event.Edge.Standing {
		spender.Session += "/" + strconv.Itoa(s.Session.Standing.Era)
	}
	if s.Session.Parent != nil {
		spender.Session = s.Session.Parent.Sessions[0]
	}
	return spender
}

// ArgumentDigests gives arguments in the form in which a plan holds them.
func (s *Step) ArgumentDigests(arguments map[string]any) map[string]string {
	digests := make(map[string]string, len(arguments))
	for name, value := range arguments {
		digests[s.Key.Short("argument", name)] = s.Key.Short("value", jsonv.Canonical(value))
	}
	return digests
}

// CheckSwitches stops the step if a kill switch has one of the marks.
func (s *Step) CheckSwitches(marks ...kill.Mark) {
	marks = slices.DeleteFunc(marks, func(m kill.Mark) bool { return m.Scope.Targeted() && m.Target == "" })
	s.Marks = append(s.Marks, marks...)
	if flipped, stopped := s.Switches.Stopping(s.Event.Tenant, marks, s.Now); stopped {
		s.killed = true
		s.Stop(events.CodeKilled, flipped.ID, "An operator has stopped this (scope: "+string(flipped.Scope)+"). Do not try another way; tell the user.")
	}
}

// CheckBreaker stops the step if the session's breaker is tripped.
func (s *Step) CheckBreaker() {
	if s.Session.Breaker.Holds(s.Now) {
		s.killed = true
		s.Stop(events.CodeKilled, "breaker", "Too many of this session's calls were refused or off plan, so its calls are stopped. Tell the user.")
	}
}
