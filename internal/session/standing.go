package session

import (
	"maps"
	"time"

	"github.com/interlock-guard/interlock/internal/policy"
)

// Standing is the part of a session that never ends: an MCP caller's. It forgets
// by eras, so that nothing adds up for ever and yet no moment wipes it clean.
// What happened counts for the rest of its era and all of the next. Taint stays.
type Standing struct {
	Era      int       `json:"era,omitzero"`
	EraBegan time.Time `json:"era_began,omitzero"`
	// Past and Flagged are of this era alone.
	Past    policy.Past `json:"past,omitzero"`
	Flagged bool        `json:"flagged,omitzero"`
	// Held are the calls that met an approval, by fingerprint. With no id of the
	// caller's, this is how the same call finds its action again.
	Held map[string]Held `json:"held,omitempty"`
	// Direct means that it has used a server which only the gateway can reach.
	Direct bool `json:"direct,omitzero"`
}

// Held is the action that a call belongs to until a time. In a change, the zero
// value ends that.
type Held struct {
	ActionID string    `json:"action_id,omitempty"`
	Until    time.Time `json:"until,omitzero"`
}

// Renewal drops what a standing session no longer needs.
type Renewal struct {
	At time.Time `json:"at"`
	// Eras is how many have ended; after two, nothing is left to forget.
	Eras int `json:"eras,omitzero"`
}

// Renew gives the renewal that is due at a time, with eras of this length.
func (s Standing) Renew(now time.Time, era time.Duration) *Renewal {
	return &Renewal{At: now.UTC(), Eras: int(min(now.Sub(s.EraBegan)/era, 2))}
}

// keepReads is how long a read may wait for its result.
const keepReads = 24 * time.Hour

// renew replaces the maps that it thins, since [State.With] shares them.
func (s *State) renew(r *Renewal) {
	own := &s.Standing
	// An edge makes the ids of these events, and sends none twice.
	s.Answered, s.Reads, own.Held = nil, maps.Clone(s.Reads), maps.Clone(own.Held)
	maps.DeleteFunc(s.Reads, func(_ string, read Read) bool { return r.At.Sub(read.ReleasedAt) > keepReads })
	maps.DeleteFunc(own.Held, func(_ string, held Held) bool { return r.At.After(held.Until) })
	for range r.Eras {
		s.Past, s.Flagged = own.Past, own.Flagged
		own.Era, own.EraBegan, own.Past, own.Flagged = own.Era+1, r.At, policy.Past{}, false
		s.Provenance.Age()
	}
}

// applyStanding comes before the rest of a change.
func (s *State) applyStanding(c *Change) {
	if c.Renewal != nil {
		s.renew(c.Renewal)
	}
	// The chat proxy's sessions keep their held calls here too.
	own := &s.Standing
	for fingerprint, held := range c.Held {
		if put(&own.Held, fingerprint, held); held.ActionID == "" {
			delete(own.Held, fingerprint)
		}
	}
	if !s.Owner.Standing {
		return
	}
	own.Flagged, own.Direct, own.Past.Read = own.Flagged || c.Flagged, own.Direct || c.Direct, own.Past.Read.Max(c.Read)
	for _, tool := range c.Called {
		put(&own.Past.Called, tool, true)
	}
}
