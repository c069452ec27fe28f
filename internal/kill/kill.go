// Package kill says what a kill switch stops.
package kill

import (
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
)

// Scopes lists them all.
var Scopes = []Scope{Global, Tenant, Writes, Agent, User, Session, Tool, Server, Model, Egress}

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
}

// Active reports whether the switch holds at a time.
func (s Switch) Active(now time.Time) bool { return s.ExpiresAt.IsZero() || now.Before(s.ExpiresAt) }

// Board holds the switches by what they stop. It includes those that ended
// lately, because they voided the approvals that were waiting.
type Board map[Mark][]Switch

// Stopping finds a switch that stops a step of the tenant with these marks.
func (b Board) Stopping(tenant string, marks []Mark, now time.Time) (Switch, bool) {
	return b.find(tenant, marks, func(s Switch) bool { return s.Active(now) })
}

// FlippedSince reports whether such a switch was flipped at or after a time,
// even if it was lifted again.
func (b Board) FlippedSince(tenant string, marks []Mark, since time.Time) bool {
	_, found := b.find(tenant, marks, func(s Switch) bool { return !s.CreatedAt.Before(since) })
	return found
}

func (b Board) find(tenant string, marks []Mark, counts func(Switch) bool) (Switch, bool) {
	for _, mark := range marks {
		for _, s := range b[mark] {
			if (s.Tenant == "" || s.Tenant == tenant) && counts(s) {
				return s, true
			}
		}
	}
	return Switch{}, false
}

// Set adds a switch, or replaces the one with its id. It changes no slice in
// place, so a clone of the board may be in use meanwhile.
func (b Board) Set(s Switch) {
	others := slices.DeleteFunc(slices.Clone(b[s.Mark]), func(old Switch) bool { return old.ID == s.ID })
	b[s.Mark] = append(others, s)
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
