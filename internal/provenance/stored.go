package provenance

import (
	"slices"

	"github.com/go-json-experiment/json"
)

// stored is a state as a session's snapshot holds it.
type stored struct {
	Delta Delta `json:"delta,omitempty"`
	// These list the tables that have the flag, which no delta sets.
	LostLongAgo []int `json:"lost_long_ago,omitempty"`
	Filled      []int `json:"filled,omitempty"`
}

// MarshalJSON implements [json.Marshaler].
func (s State) MarshalJSON() ([]byte, error) {
	out := stored{Delta: s.Snapshot()}
	for id, t := range s.tables {
		if t.lostLongAgo {
			out.LostLongAgo = append(out.LostLongAgo, id)
		}
		if t.filled {
			out.Filled = append(out.Filled, id)
		}
	}
	return json.Marshal(out)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (s *State) UnmarshalJSON(data []byte) error {
	var in stored
	err := json.Unmarshal(data, &in)
	*s = State{}
	s.Apply(in.Delta)
	for id := range s.tables {
		s.tables[id].lostLongAgo, s.tables[id].filled = slices.Contains(in.LostLongAgo, id), slices.Contains(in.Filled, id)
	}
	return err
}

// Forgotten returns the state with no entries, and each table that had any marked as lost.
func (s *State) Forgotten() State {
	var forgotten State
	for id, t := range s.tables {
		forgotten.tables[id].lost = t.lost || len(t.young.entries)+len(t.old.entries) > 0
	}
	return forgotten
}
