package session

import "github.com/interlock-guard/interlock/internal/weigh"

// What is pointed to is taken at its usual length.
const (
	nameBytes, digestBytes = 16, 32
	// The owner, the roles and the intent.
	headBytes = 192
)

// Size estimates the bytes that the state holds. A test compares it with the heap.
func (s *State) Size() int {
	size := weigh.Of[State]() + headBytes + len(s.Turn.Trail) + s.Provenance.Size() + s.Redaction.size() +
		weigh.Map(s.Answered, 0) + weigh.Map(s.Reads, 2*nameBytes+digestBytes) + weigh.Map(s.Standing.Held, 3*digestBytes) +
		weigh.Map(s.Past.Called, nameBytes) + weigh.Map(s.Standing.Past.Called, nameBytes) +
		len(s.Sources.Known)*(weigh.Of[Source]()+nameBytes+digestBytes)
	if s.Plan != nil {
		size += weigh.Of[Plan]() + digestBytes
		for _, step := range s.Plan.Steps {
			size += weigh.Of[Step]() + nameBytes + weigh.Map(step.Arguments, 2*nameBytes)
		}
	}
	return size
}

func (r *Redaction) size() int {
	size := weigh.Map(r.Aliases, 4*digestBytes) + weigh.Map(r.Streams, nameBytes)
	for _, seen := range r.Revealed {
		size += len(seen)
	}
	return size
}
