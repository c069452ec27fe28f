// Package scrub takes secrets and personal data out of text and JSON, in the
// way that the policy sets for each type and direction.
package scrub

import (
	"strings"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/sensitive"
)

// Scrubber applies one version of the policy. It is safe for concurrent use.
type Scrubber struct {
	actions map[string]byDirection
	own     map[string]bool
	domains []string
}

// New checks cfg. Addresses at trustedDomains are the business's own.
func New(cfg Config, trustedDomains []string) (*Scrubber, error) {
	actions, err := resolve(cfg.Actions, sensitive.Types)
	if err != nil {
		return nil, err
	}
	s := &Scrubber{actions: actions, own: map[string]bool{}, domains: trustedDomains}
	for _, contact := range cfg.OwnContacts {
		kind := sensitive.Phone
		if strings.Contains(contact, "@") {
			kind = sensitive.Email
		}
		s.own[Canonical(kind, contact)] = true
	}
	return s, nil
}

// Value is something that was found. It must reach no log.
type Value struct {
	Type string
	// Text is the value as it was written.
	Text string
}

// Canonical returns the form in which two spellings of the value are equal.
func (v Value) Canonical() string { return Canonical(v.Type, v.Text) }

// IsContact reports whether the value is an e-mail address or a phone number.
func (v Value) IsContact() bool { return v.Type == sensitive.Email || v.Type == sensitive.Phone }

// Canonical returns the form in which two spellings of a value of the type are
// equal: a card or a phone number compares equal however it is spaced.
func Canonical(kind, value string) string { return sensitive.Canonical(kind, value) }

// Scope says where a text is going and what its session knows. Each callback is
// optional; without it, the value is masked.
type Scope struct {
	Direction Direction
	// Given reports whether this user gave the contact detail.
	Given func(Value) bool
	// Number returns the value's number in the session, from 1, or 0 if it can
	// have none. [Token] of that number stands for the value.
	Number func(Value) int
	// Digest returns a keyed digest of the text, of 5 bytes or more.
	Digest func(text string) []byte
}

// Result is what one scan gives.
type Result struct {
	// Text is for the caller, in the scope's direction. If Blocked, it must not be used.
	Text string
	// Stored is for history and audit.
	Stored   string
	Findings []events.Finding
	// Values are the values of Findings, in the same order.
	Values []Value
	// Blocked says that the policy refuses the text, and BlockedBy for which type.
	Blocked   bool
	BlockedBy string
}

// Find returns what is sensitive in text, sorted and not overlapping.
func (s *Scrubber) Find(text string) []events.Finding {
	return s.Text(text, Scope{}).Findings
}

// Text scrubs a text.
func (s *Scrubber) Text(text string, scope Scope) Result {
	var r Result
	r.Text, r.Stored = s.rewrite(text, sensitive.Find(text), scope, "", &r)
	return r
}
