// Package session holds what is known of a conversation. Its state is a fold
// over its records. Only before those are trimmed is it stored whole.
package session

import (
	"maps"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/provenance"
)

// MaxEvents bounds a session, and with it the memory that its state takes.
const MaxEvents = 200_000

// State is a session. The zero value is one that has had no event. A snapshot
// is its JSON, so every field must survive that; a test holds it to this.
type State struct {
	Owner  Owner   `json:"owner"`
	Parent *Parent `json:"parent"`
	// Taken is the sequence of the parent's record up to which its provenance is here.
	Taken uint64 `json:"taken"`
	// Roles are those of the last event, capped by the parent's.
	Roles []string `json:"roles"`
	// Answered holds every event that has a record, by [Event.Key].
	Answered map[uint64]Answer `json:"answered"`

	// Tainted means that the model has read text that an outsider may have written.
	Tainted bool `json:"tainted"`
	// Flagged means that the injection detector found something in it.
	Flagged    bool             `json:"flagged"`
	Past       policy.Past      `json:"past"`
	Provenance provenance.State `json:"provenance"`
	Sources    Sources          `json:"sources"`

	Turn   Turn           `json:"turn"`
	Intent *events.Intent `json:"intent"`
	Plan   *Plan          `json:"plan"`
	// Reads are by the digest of their action id.
	Reads   map[string]Read `json:"reads"`
	Breaker Breaker         `json:"breaker"`

	Redaction Redaction `json:"redaction"`
	Standing  Standing  `json:"standing"`
}

// Answer says where the record of an event is.
type Answer struct {
	Content uint64 `json:"content"`
	Seq     uint64 `json:"seq"`
}

// Opened reports whether the session has had an event.
func (s *State) Opened() bool { return s.Owner.UserRef != "" }

// Delegated reports whether the session is a sub-agent's.
func (s *State) Delegated() bool { return s.Parent != nil && s.Parent.Delegated }

// Apply folds in the change of the record at seq.
func (s *State) Apply(c *Change, seq uint64) {
	replace(s, c.Snapshot)
	replace(&s.Owner, c.Owner)
	s.applyStanding(c)
	replace(&s.Roles, c.Roles)
	replace(&s.Turn, c.Turn)
	replace(&s.Breaker, c.Breaker)
	if c.Parent != nil {
		s.Parent, s.Taken = c.Parent, c.Taken
	}
	if c.Intent != nil {
		s.Intent = c.Intent
	}
	if c.EndPlan || c.Plan != nil {
		s.Plan = c.Plan
	}
	// The plan may have been trimmed; then a snapshot follows.
	if s.Plan != nil {
		s.Plan.apply(c)
	}
	if c.Event != nil {
		put(&s.Answered, c.Event.Key, Answer{Content: c.Event.Content, Seq: seq})
	}
	s.Tainted = s.Tainted || c.Tainted
	s.Flagged = s.Flagged || c.Flagged
	s.Past.Read = s.Past.Read.Max(c.Read)
	s.Provenance.Apply(c.Provenance)
	s.Sources.Add(c.Sources, Sources{})
	s.Redaction.apply(c.Redaction)
	for _, tool := range c.Called {
		put(&s.Past.Called, tool, true)
	}
	for key, read := range c.Reads {
		if put(&s.Reads, key, read); read.Fingerprint == "" {
			delete(s.Reads, key)
		}
	}
}

// With returns the state as it would be with a parent's change, and leaves s as it is.
func (s *State) With(heritage *Change) *State {
	next := *s
	next.Past.Called, next.Provenance = maps.Clone(s.Past.Called), provenance.State{}
	next.Provenance.Apply(s.Provenance.Snapshot())
	next.Redaction.Aliases = maps.Clone(s.Redaction.Aliases)
	next.Standing.Past.Called = maps.Clone(s.Standing.Past.Called)
	next.Apply(heritage, 0)
	return &next
}

func replace[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
