package view

import "github.com/interlock-guard/interlock/internal/api"

// Holder finds the holder of a key by its id, for as long as its secret would do.
func (s *State) Holder(keyID string) (api.Caller, bool) {
	for _, key := range s.Keys {
		if key.ID == keyID && key.RevokedAt.IsZero() {
			return key.Caller(), true
		}
	}
	return api.Caller{}, false
}
