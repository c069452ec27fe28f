package intent

import (
	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/memory"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/session"
	"github.com/interlock-guard/interlock/internal/step"
)

// withdrawn says why an operator or time has taken an item out of use, or is
// empty. It also returns the sources that reading it amounts to: the item, and
// for a memory those that it was written under.
func withdrawn(s *step.Step, item events.Item, source record.Source) (events.Code, session.Sources, error) {
	own := session.Source{ID: source.ID, Digest: source.Digest}
	marks := []kill.Mark{{Scope: kill.Source, Target: item.ID}, {Scope: kill.Source, Target: source.Digest}}
	if source.ID != item.ID {
		own.Ref, marks = session.SourceRef(s.Key, item.ID), append(marks, kill.Mark{Scope: kill.Source, Target: source.ID})
	}
	read := session.Sources{Known: []session.Source{own}}
	s.Marks = append(s.Marks, marks...)
	if _, on := s.Switches.Stopping(s.Event.Tenant, marks, s.Now); on {
		return events.CodeQuarantined, read, nil
	}
	if item.Kind != "memory" {
		return "", read, nil
	}
	m, err := memory.Load(s.Ledger.Peek, s.UserRef, item.ID)
	switch {
	case m == nil:
		return "", read, err // the platform has a memory of its own
	case !m.Live(s.Now):
		return events.CodeStatus, read, nil
	case m.Quarantine(s.Key, s.Switches.Quarantines(s.Event.Tenant, s.Now)) != "":
		return events.CodeQuarantined, read, nil
	}
	read.Add(m.Sources, session.Sources{})
	return "", read, nil
}
