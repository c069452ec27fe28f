package session

import (
	"maps"
)

// Snapshot returns the state as it is appended again before the records up to a
// sequence are trimmed. A retry of one of those is then judged like a new event.
func (s *State) Snapshot(trimmed uint64) *State {
	next := *s
	next.Answered = maps.Clone(s.Answered)
	maps.DeleteFunc(next.Answered, func(_ uint64, a Answer) bool { return a.Seq <= trimmed })
	return &next
}

// Marker returns what an idle session leaves behind for good. It drops only what
// is bulky, and each of those in a way that can refuse more and never less. All
// else stays, so a new field of the state is kept unless it is named here.
func (s *State) Marker() *State {
	next := *s
	next.Answered, next.Reads = nil, nil
	next.Provenance, next.Taken = s.Provenance.Forgotten(), 0
	next.Sources = Sources{More: s.Sources.More || len(s.Sources.Known) > 0}
	if s.Plan != nil {
		next.Plan = &Plan{Digest: s.Plan.Digest}
	}
	return &next
}
