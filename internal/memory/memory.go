// Package memory keeps what agents remember about a user in the ledger.
package memory

import (
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/budget"
	"github.com/interlock-guard/interlock/internal/duration"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/ledger"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/session"
	"github.com/interlock-guard/interlock/internal/vault"
)

// A memory is never trimmed, so a user's are bounded.
const (
	MaxPerUser = 1000
	MaxText    = 16 << 10 // bytes
	maxTTL     = 100 * 365 * 24 * time.Hour
)

// Entry is a memory. It rests on LOG in the clear, but for its text.
type Entry struct {
	ID        string            `json:"id"`
	UserRef   string            `json:"user_ref"`
	Kind      events.MemoryKind `json:"kind"`
	SessionID string            `json:"session_id"`
	Writer    string            `json:"writer,omitempty"`
	Approver  string            `json:"approver,omitempty"`
	Version   int               `json:"version"`
	// Tainted and Sources are the session's at the first write. No correction clears them.
	Tainted bool            `json:"tainted,omitzero"`
	Sources session.Sources `json:"sources,omitzero"`

	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	// Place is its share of [MaxPerUser].
	Place budget.Charge `json:"place"`
	// Sealed is empty once the memory is deleted.
	Sealed []byte `json:"text,omitempty"`
}

// Keys matches the ledger keys of a user's memories.
func Keys(userRef string) string { return "memory." + userRef + ".*" }

// Key is the ledger key of a memory. It is empty for an id that none can have.
func Key(userRef, id string) string {
	if parsed, err := uuid.Parse(id); err != nil || parsed.String() != id {
		return ""
	}
	return "memory." + userRef + "." + id
}

// Load reads a memory, live or not, with [ledger.Ledger.Get] or Peek; nil if there is none.
func Load(read func(key string) ([]byte, error), userRef, id string) (*Entry, error) {
	key := Key(userRef, id)
	if key == "" {
		return nil, nil
	}
	return ledger.Decode[Entry](read(key))
}

// Save puts back an entry that was loaded with Get.
func (e *Entry) Save(l ledger.Ledger) error { return ledger.Store(l, Key(e.UserRef, e.ID), e) }

// Live reports whether the memory is there, and neither deleted nor expired.
func (e *Entry) Live(now time.Time) bool {
	return e != nil && len(e.Sealed) > 0 && (e.ExpiresAt.IsZero() || now.Before(e.ExpiresAt))
}

// Write makes a text the memory's next version.
func (e *Entry) Write(sealer *vault.Sealer, text, writer string, now time.Time) {
	e.Sealed, e.Writer, e.UpdatedAt = sealer.Seal(Key(e.UserRef, e.ID), []byte(text)), writer, now.UTC()
	e.Version++
}

// Text opens the memory. It fails with [vault.ErrErased].
func (e *Entry) Text(sealer *vault.Sealer) (string, error) {
	text, err := sealer.Open(Key(e.UserRef, e.ID), e.Sealed)
	return string(text), err
}

// Keep sets how long the memory lives from now; 0 is until it is deleted.
func (e *Entry) Keep(l ledger.Ledger, tenant vault.Key, ttl time.Duration, now time.Time) error {
	var charges []budget.Charge
	if e.Place.Account != "" {
		charges = budget.Reversed([]budget.Charge{e.Place})
	}
	if ttl = min(ttl, maxTTL); ttl > 0 {
		e.ExpiresAt = now.Add(ttl).UTC()
	}
	e.Place = place(tenant, e.UserRef, ttl, now)
	return budget.Pay(l, append(charges, e.Place), now)
}

// Delete ends the memory and frees its place.
func (e *Entry) Delete(l ledger.Ledger, now time.Time) error {
	e.Sealed, e.Sources, e.UpdatedAt = nil, session.Sources{}, now.UTC()
	if err := budget.Pay(l, budget.Reversed([]budget.Charge{e.Place}), now); err != nil {
		return err
	}
	return e.Save(l)
}

// Full reports whether a user has as many memories as they may.
func Full(l ledger.Ledger, tenant vault.Key, userRef string, now time.Time) (bool, error) {
	kept, err := place(tenant, userRef, 0, now).Spent(l.Get, now)
	return kept.IntPart() >= MaxPerUser, err
}

func place(tenant vault.Key, userRef string, ttl time.Duration, now time.Time) budget.Charge {
	// No budget of a policy is for each user and has no name.
	places := &policy.Budget{Per: policy.PerUser, Window: duration.Duration(ttl)}
	return budget.Spender{Key: tenant, UserRef: userRef}.Charge(places, decimal.NewFromInt(1), now)
}

// Quarantine returns the id of the first of these switches under whose source
// the memory was written, or is empty.
func (e *Entry) Quarantine(tenant vault.Key, quarantines []kill.Switch) string {
	i := slices.IndexFunc(quarantines, func(q kill.Switch) bool { return q.Target == e.ID || e.Sources.Has(tenant, q.Target) })
	if i < 0 {
		return ""
	}
	return quarantines[i].ID
}
