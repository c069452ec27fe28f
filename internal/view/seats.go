package view

import (
	"iter"
	"maps"
	"slices"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
)

// seats says which key has which NATS account. A seat is never given again,
// because a revoked key's connections may still be open.
type seats struct {
	hashes    []string              // the first is that of seat 1
	platforms map[string][]bus.Seat // by tenant
}

func (s seats) with(key Key) seats {
	next := seats{hashes: append(slices.Clip(s.hashes), key.Hash), platforms: map[string][]bus.Seat{}}
	maps.Copy(next.platforms, s.platforms)
	if key.Role == api.Platform {
		next.platforms[key.Tenant] = append(slices.Clip(s.platforms[key.Tenant]), bus.Seat(len(next.hashes)))
	}
	return next
}

// SeatOf returns the seat of the key with this hash; 0 if it has none yet.
func (s *State) SeatOf(hash string) bus.Seat { return bus.Seat(slices.Index(s.seats.hashes, hash) + 1) }

// Seated returns the key that has a seat, revoked or not.
func (s *State) Seated(seat bus.Seat) (Key, bool) {
	if seat < 1 || int(seat) > len(s.seats.hashes) {
		return Key{}, false
	}
	return s.Keys[s.seats.hashes[seat-1]], true
}

// Followers are the seats that hear a tenant's verdicts.
func (s *State) Followers(tenant string) iter.Seq[bus.Seat] {
	return func(yield func(bus.Seat) bool) {
		for _, seat := range s.seats.platforms[tenant] {
			if key, _ := s.Seated(seat); key.RevokedAt.IsZero() && !yield(seat) {
				return
			}
		}
	}
}
