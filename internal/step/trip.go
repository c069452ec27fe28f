package step

import (
	"slices"
	"time"

	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/ledger"
	"github.com/interlock-guard/interlock/internal/session"
)

// Trip asks for a kill switch on one of the step's own marks, or on its
// tenant's writes or egress, once the step is on record. ttl 0 has no end.
func (s *Step) Trip(rule string, scope kill.Scope, ttl time.Duration) {
	mark := kill.Mark{Scope: scope}
	if scope.Targeted() {
		i := slices.IndexFunc(s.Marks, func(m kill.Mark) bool { return m.Scope == scope })
		if i < 0 {
			return // the event names no agent, say
		}
		mark = s.Marks[i]
	}
	if _, on := s.Switches.Stopping(s.Event.Tenant, []kill.Mark{mark}, s.Now); on || s.Policy.Observes() {
		return
	}
	flipped := kill.Switch{Tenant: s.Event.Tenant, Mark: mark, Reason: "tripped by record " + s.Meta.ID, By: "rule " + rule, CreatedAt: s.Now}
	if ttl > 0 {
		flipped.ExpiresAt = s.Now.Add(ttl)
	}
	s.Trips = append(s.Trips, flipped)
}

// TripBreaker trips the session's breaker, and lists it for responders.
func (s *Step) TripBreaker(breaker session.Breaker, by, reason string) error {
	s.Change.Breaker, s.Meta.Note = &breaker, "breaker tripped"
	token := s.Key.Session(s.Event.SessionID)
	if _, err := s.Ledger.Get(session.BreakerKey(token)); err != nil {
		return err
	}
	return ledger.Store(s.Ledger, session.BreakerKey(token), &kill.Switch{
		ID: session.BreakerPrefix + token, Tenant: s.Event.Tenant, Mark: kill.Mark{Scope: kill.Session, Target: s.Event.SessionID},
		Reason: reason, By: by, CreatedAt: s.Now.UTC(), ExpiresAt: breaker.Until, Breaker: true,
	})
}
