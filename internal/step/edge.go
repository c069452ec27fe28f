package step

import (
	"reflect"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/session"
)

// Edge is what an edge that translates another protocol knows of an event. No
// caller can set it.
type Edge struct {
	// Standing marks a session that is its caller's for good, and never hears the
	// user. Time does there what a message does elsewhere.
	Standing bool `json:"standing,omitzero"`
	// Relayed means that the tool runs where the model may have a hand in it, so
	// nothing that comes back is believed.
	Relayed bool `json:"relayed,omitzero"`
	// Server is the one that the step concerns, for kill switches.
	Server string `json:"server,omitempty"`
	// Refusals are what the edge holds against the step. They go on record with it.
	Refusals []events.Reason `json:"refusals,omitempty"`
	// Unchecked names the parts that the edge passes on unscanned, such as an image.
	Unchecked []string `json:"unchecked,omitempty"`
	// Chat is set by the chat proxy.
	Chat *Chat `json:"chat,omitzero"`
}

// Translated reports whether the event came through such an edge.
func (e *Edge) Translated() bool { return !reflect.ValueOf(e).Elem().IsZero() }

// renew starts a standing session's next window when it is due, and lets the
// judge see the session as it will then be.
func (s *Step) renew() {
	limits, state := s.Policy.Limits, s.Session
	if !s.Event.Edge.Standing || s.Foreign() {
		return
	}
	s.Change.Direct = !s.Event.Edge.Relayed && !state.Standing.Direct
	due := s.Now.Sub(state.Turn.Started) >= time.Duration(limits.Window)
	if !due && len(state.Answered) < session.MaxEvents/2 {
		return
	}
	s.Change.Renewal = state.Standing.Renew(s.Now, time.Duration(limits.Memory))
	if due {
		s.Change.Turn = &session.Turn{Number: state.Turn.Number + 1, Started: s.Now}
	}
	s.Session = state.With(&s.Change)
}
