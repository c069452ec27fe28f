package session

import (
	"maps"
	"slices"

	"github.com/interlock-guard/interlock/events"
)

// MaxDepth is how long a line of sessions may be.
const MaxDepth = 16

// Parent is what a session keeps of the one that it comes from.
type Parent struct {
	// Sessions are the ids of the line, the first one first and the parent last.
	// The line shares the first one's budgets, and a kill of any stops it.
	Sessions []string `json:"sessions"`
	// Delegated is false at a sign-in, which hands on taint and limits but takes
	// no rights away.
	Delegated bool `json:"delegated,omitzero"`
	// Roles and Intents cap a sub-agent's rights.
	Roles   []string         `json:"roles,omitempty"`
	Intents []*events.Intent `json:"intents,omitzero"`
	// Calls is how many the parent had made in its turn.
	Calls int `json:"calls,omitzero"`
}

// ID is the parent's session id.
func (p *Parent) ID() string { return p.Sessions[len(p.Sessions)-1] }

// Inherits reports whether an event that names this parent makes the session
// take from it: the first does, and each message to a sub-agent, which may
// outlive its parent's turn.
func (s *State) Inherits(parent string, kind events.Type) bool {
	return s.Parent == nil || s.Delegated() && s.Parent.ID() == parent && kind == events.TypeMessage
}

// HandOn gives the change by which the session with this id passes on to a
// child. It is a sign-in when the same agent goes on with another user; all else
// is delegation. A parent that has had no event has no rights to hand on.
func (s *State) HandOn(id string, child Owner) *Change {
	parent := &Parent{Sessions: []string{id}, Roles: s.Roles, Intents: s.Intents(), Calls: s.Turn.Calls}
	if s.Parent != nil {
		parent.Sessions = append(slices.Clone(s.Parent.Sessions), id)
	}
	signIn := s.Opened() && !s.Delegated() && s.Owner.Agent == child.Agent && s.Owner.UserRef != child.UserRef
	parent.Delegated = !signIn
	turn, breaker := s.Turn, s.Breaker
	change := &Change{
		Parent: parent, Turn: &turn, Intent: s.Intent,
		// What a sub-agent is told was written by a model.
		Tainted: s.Tainted || parent.Delegated, Flagged: s.Flagged,
		Read: s.Past.Read, Called: slices.Sorted(maps.Keys(s.Past.Called)), Provenance: s.Provenance.Snapshot(),
		Redaction: s.Redaction.handOn(), Sources: s.Sources,
	}
	if breaker.Tripped {
		change.Breaker = &breaker
	}
	return change
}

// Intents are the session's own, last, and those of the sessions that delegated to it.
func (s *State) Intents() []*events.Intent {
	if s.Delegated() {
		return append(slices.Clone(s.Parent.Intents), s.Intent)
	}
	return []*events.Intent{s.Intent}
}

// Cap leaves out the roles that a sub-agent's parent does not have.
func (s *State) Cap(roles []string) []string {
	if !s.Delegated() {
		return roles
	}
	return slices.DeleteFunc(slices.Clone(roles), func(role string) bool { return !slices.Contains(s.Parent.Roles, role) })
}
