package view

import "github.com/interlock-guard/interlock/internal/api"

// Pinnable names a tenant's tool, or the executable of one of its servers.
type Pinnable struct {
	Tenant string        `json:"tenant"`
	Kind   api.AssetKind `json:"kind"`
	Name   string        `json:"name"`
}

// Pin is the digest that is accepted. It is on CONTROL, where nothing is trimmed:
// a pin that was forgotten would be made anew from whatever came next.
type Pin struct {
	Pinnable
	Digest string `json:"digest"`
	// Over is the policy's own pin when this one was made, if it had one.
	Over string `json:"over,omitempty"`
}

// Pinned gives the digest that is accepted, or none. inPolicy is the policy's own
// pin; of the two, the newer holds.
func (s *State) Pinned(what Pinnable, inPolicy string) string {
	if pin, ok := s.Pins[what]; ok && (inPolicy == "" || inPolicy == pin.Over) {
		return pin.Digest
	}
	return inPolicy
}
