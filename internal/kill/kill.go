// Package kill says what a kill switch stops.
package kill

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"
)

// Scope is the kind of thing that a switch stops.
type Scope string

// The scopes.
const (
	Global  Scope = "global"
	Tenant  Scope = "tenant"
	Writes  Scope = "writes" // side effects stop, chat goes on
	Agent   Scope = "agent"
	User    Scope = "user"
	Session Scope = "session"
	Tool    Scope = "tool"
	Server  Scope = "server"
	Model   Scope = "model"
	Egress  Scope = "egress"
	Source  Scope = "source" // a quarantine: its context items are dropped, and the step goes on
)

// Scopes lists them all.
var Scopes = []Scope{Global, Tenant, Writes, Agent, User, Session, Tool, Server, Model, Egress, Source}

// Targeted reports whether a switch of this scope names what it stops.
func (s Scope) Targeted() bool { return !slices.Contains([]Scope{Global, Tenant, Writes, Egress}, s) }

// Mark is one thing about a step by which a switch can stop it.
type Mark struct {
	Scope  Scope  `json:"scope"`
	Target string `json:"target,omitempty"`
}

// Switch stops every step that has its mark.
type Switch struct {
	ID string `json:"id"`
	// Tenant is empty for a switch that holds in all.
	Tenant string `json:"tenant,omitempty"`
	Mark
	Reason    string    `json:"reason"`
	By        string    `json:"by"`
	CreatedAt time.Time `json:"created_at"`
	// ExpiresAt is when it ends or ended; zero while it has no end.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	// Breaker marks a session's breaker, which its own refusals tripped.
	Breaker bool `json:"breaker,omitzero"`
	// Hidden stands in for the target of a stored switch on a user.
	Hidden *HiddenUser `json:"hidden,omitzero"`
}

// HiddenUser names a user in a way that their erasure makes unreadable, and
// that stops them all the same.
type HiddenUser struct {
	// Digest has no key of its own: it rests only in acts, which are sealed.
	Digest string `json:"digest"`
	Ref    string `json:"ref"`
	// Sealed is the id, under the key of the user with the pseudonym Ref.
	Sealed []byte `json:"sealed"`
}

// Key is the mark under which a board holds its switches.
func (m Mark) Key() Mark {
	if m.Scope == User {
		sum := sha256.Sum256([]byte(m.Target))
		m.Target = hex.EncodeToString(sum[:])
	}
	return m
}

// Active reports whether the switch holds at a time.
func (s Switch) Active(now time.Time) bool { return s.ExpiresAt.IsZero() || now.Before(s.ExpiresAt) }

// Board holds the switches by what they stop. It includes those that ended
// lately, because they voided the approvals that were waiting.
type Board map[Mark][]Switch

// Stopping finds a switch that stops a step of the tenant with these marks.
func (b Board) Stopping(tenant string, marks []Mark, now time.Time) (Switch, bool) {
	if len(b) == 0 {
		return Switch{}, false
	}
	for _, mark := range marks {
		for _, s := range b[mark.Key()] {
			if s.holdsIn(tenant) && s.Active(now) {
				return s, true
			}
		}
	}
	return Switch{}, false
}

// FlippedSince reports whether such a switch has held at any moment since a
// time, even if it was lifted again.
func (b Board) FlippedSince(tenant string, marks []Mark, since time.Time) bool {
	_, found := b.Stopping(tenant, marks, since)
	return found
}

// Quarantines lists the switches on sources that hold in a tenant.
func (b Board) Quarantines(tenant string, now time.Time) []Switch {
	return slices.DeleteFunc(b.Active(now), func(s Switch) bool { return s.Scope != Source || !s.holdsIn(tenant) })
}

func (s Switch) holdsIn(tenant string) bool { return s.Tenant == "" || s.Tenant == tenant }

// Set adds a switch, or replaces the one with its id. It changes no slice in
// place, so a clone of the board may be in use meanwhile.
func (b Board) Set(s Switch) {
	key := s.Key()
	if s.Hidden != nil {
		key.Target = s.Hidden.Digest
	}
	// One that had ended before s began voids no approval that s does not.
	others := slices.DeleteFunc(slices.Clone(b[key]), func(old Switch) bool {
		return old.ID == s.ID || old.Tenant == s.Tenant && !old.Active(s.CreatedAt)
	})
	b[key] = append(others, s)
}

// DropEnded removes the switches that ended before a time, likewise.
func (b Board) DropEnded(before time.Time) {
	ended := func(s Switch) bool { return !s.Active(before) }
	for key, switches := range b {
		if !slices.ContainsFunc(switches, ended) {
			continue
		}
		if b[key] = slices.DeleteFunc(slices.Clone(switches), ended); len(b[key]) == 0 {
			delete(b, key)
		}
	}
}

// Active lists the switches that hold, oldest first.
func (b Board) Active(now time.Time) []Switch {
	var active []Switch
	for _, switches := range b {
		for _, s := range switches {
			if s.Active(now) {
				active = append(active, s)
			}
		}
	}
	slices.SortFunc(active, func(a, b Switch) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return active
}
