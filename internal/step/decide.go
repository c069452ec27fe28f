package step

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"runtime/debug"
	"slices"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/session"
)

// Decide answers an event. The only error is an [*events.Problem]: any other
// failure, a panic included, is a deny with a record.
func Decide(in Input, judge Judge) (*Outcome, error) {
	s := begin(in)
	err := s.run(judge)
	if problem, ok := errors.AsType[*events.Problem](err); ok {
		return nil, problem
	}
	if err != nil {
		slog.Error("step failed", "type", in.Event.Type, "record", s.Meta.ID, "error", err)
		return Fail(in), nil
	}
	return &s.Outcome, nil
}

// Fail is the recorded deny for an event that could not be judged.
func Fail(in Input) *Outcome {
	in.First = nil // even a retry: its content could not be made
	s := begin(in)
	s.Stop(events.CodeInternal, "fail-closed", "Interlock could not judge this step, so it is refused.")
	s.conclude()
	s.ledgerStands = false
	return &s.Outcome
}

// LedgerStands reports whether what the judge put in the ledger is to be stored.
func (o *Outcome) LedgerStands() bool { return o.ledgerStands }

func (s *Step) run(judge Judge) (err error) {
	defer func() {
		// The value of a panic may quote content; its type and stack do not.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic (%T) at %s", cause, debug.Stack())
		}
	}()
	if handedOn := s.Change.Breaker; handedOn != nil {
		if err := s.TripBreaker(*handedOn, "breaker", "the parent session's breaker was tripped"); err != nil {
			return err
		}
	}
	if err := s.checkTokens(); err != nil {
		return err
	}
	if err := judge(s); err != nil {
		return err
	}
	s.concludeChat()
	if err := s.spendTokens(); err != nil {
		return err
	}
	if err := s.reportUp(); err != nil {
		return err
	}
	s.conclude()
	return nil
}

// begin makes the checks that every event gets.
func begin(in Input) *Step {
	s := &Step{Input: in}
	e := s.Event
	s.Meta = record.New(e.Tenant, e.Type, s.Now)
	if s.Foreign() {
		// The judge sees nothing of the session, and nothing of the step is kept in it.
		s.Session, s.Heritage = &session.State{Owner: s.Session.Owner}, nil
		s.Stop(events.CodeSessionMismatch, "session-owner", "This session belongs to another user. Start a new session.")
	}
	s.renew()
	s.open()
	s.RefuseFor(e.Edge.Refusals...)
	s.Verdict.Unchecked = slices.Clone(e.Edge.Unchecked)
	s.Roles = s.Session.Cap(SplitRoles(e.Roles))
	if !slices.Equal(s.Roles, s.Session.Roles) {
		s.Change.Roles = &s.Roles
	}
	marks := []kill.Mark{
		{Scope: kill.Global}, {Scope: kill.Tenant}, {Scope: kill.Agent, Target: cmp.Or(e.AgentID, s.Session.Owner.Agent)}, {Scope: kill.User, Target: e.UserID},
		{Scope: kill.Session, Target: e.SessionID}, {Scope: kill.Model, Target: e.Model}, {Scope: kill.Server, Target: e.Edge.Server},
	}
	if parent := s.Session.Parent; parent != nil {
		for _, id := range parent.Sessions {
			marks = append(marks, kill.Mark{Scope: kill.Session, Target: id})
		}
	}
	s.CheckSwitches(marks...)
	return s
}

// Foreign reports whether the session belongs to another user than the event's.
// A standing session takes events from its edge alone, so none can bring it a message.
func (in *Input) Foreign() bool {
	owner := in.Session.Owner
	return in.Session.Opened() && (owner.UserRef != in.UserRef || owner.Standing != in.Event.Edge.Standing || owner.Holder != in.Event.Edge.Chat.holder())
}

// open binds a new session to its user, and takes what a parent hands on.
func (s *Step) open() {
	e, state := s.Event, s.Session
	if s.Heritage != nil {
		s.inherit()
	}
	if !state.Opened() {
		s.Change.Owner = &session.Owner{UserRef: s.UserRef, Agent: e.AgentID, Standing: e.Edge.Standing, Holder: e.Edge.Chat.holder()}
		// Unless the user speaks first, nobody knows what the model has read.
		s.Change.Tainted = s.Change.Tainted || e.Type != events.TypeMessage
		if s.Turn().Started.IsZero() {
			s.Turn().Started = s.Now
		}
	}
	switch parent := s.Session.Parent; {
	case parent != nil && e.ParentSession != "" && parent.ID() != e.ParentSession:
		s.Stop(events.CodeSessionMismatch, "session-parent", "This session already has another parent.")
	case parent != nil && len(parent.Sessions) > session.MaxDepth:
		s.Stop(events.CodeLimit, "delegation-depth", "Too many sessions have delegated to one another.")
	case len(state.Answered) >= session.MaxEvents && e.Type != events.TypeToolResult:
		s.Stop(events.CodeLimit, "session-length", "This session has had too many events. Start a new one.")
	}
}

// inherit starts the change from the heritage, and lets the judge see the
// session as if it had been applied.
func (s *Step) inherit() {
	own := s.Session
	s.Change = *s.Heritage
	s.Change.Provenance = slices.Clip(s.Change.Provenance)
	// What an earlier message took is not logged again.
	s.Change.Redaction.Aliases = maps.Clone(s.Change.Redaction.Aliases)
	maps.DeleteFunc(s.Change.Redaction.Aliases, func(token string, a session.Alias) bool { return own.Redaction.Aliases[token].Digest == a.Digest })
	s.Change.Sources = session.Sources{}
	s.Change.Sources.Add(s.Heritage.Sources, own.Sources)
	// A parent's breaker that ends sooner must not lift the session's own.
	if b := s.Change.Breaker; b != nil && (!b.Holds(s.Now) || own.Breaker.Holds(s.Now)) {
		s.Change.Breaker = nil
	}
	turn := *s.Heritage.Turn
	if own.Opened() && own.Turn.Number == turn.Number {
		turn.Calls, turn.Tokens, turn.Strikes = max(turn.Calls, own.Turn.Calls), max(turn.Tokens, own.Turn.Tokens), own.Turn.Strikes
	}
	s.Change.Turn = &turn
	s.Session = own.With(&s.Change)
}
