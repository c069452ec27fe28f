// Package scrub takes secrets and personal data out of text and JSON, in the
// way that the policy sets for each type and direction. From output, whole or
// streamed, it also takes unsafe markup, and it stops leaks of protected text.
package scrub

import (
	"slices"
	"strings"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/scrub/markup"
	"github.com/interlock-guard/interlock/internal/scrub/presidio"
	"github.com/interlock-guard/interlock/internal/scrub/protect"
	"github.com/interlock-guard/interlock/internal/sensitive"
)

// Scrubber applies one version of the policy. It is safe for concurrent use.
type Scrubber struct {
	finder  *sensitive.Finder
	actions map[string]byDirection
	// own and exceptions hold canonical forms.
	own        map[string]bool
	exceptions map[Value]bool
	domains    []string
	markup     markup.Filter
	guard      *protect.Guard
	presidio   *presidio.Client
}

// New checks cfg. Addresses and images at trustedDomains are the business's own.
func New(cfg Config, trustedDomains []string) (*Scrubber, error) {
	s := &Scrubber{own: map[string]bool{}, exceptions: map[Value]bool{}, domains: lowered(trustedDomains)}
	var err error
	if s.finder, err = cfg.finder(); err != nil {
		return nil, err
	}
	if s.actions, err = resolve(cfg.Actions, s.finder.Types()); err != nil {
		return nil, err
	}
	if s.guard, err = protect.New(cfg.Protected, cfg.Canaries); err != nil {
		return nil, err
	}
	if cfg.Presidio != nil {
		if s.presidio, err = presidio.New(*cfg.Presidio); err != nil {
			return nil, err
		}
	}
	for _, contact := range cfg.OwnContacts {
		kind := sensitive.Phone
		if strings.Contains(contact, "@") {
			kind = sensitive.Email
		}
		s.own[Canonical(kind, contact)] = true
	}
	for _, exception := range cfg.Exceptions {
		for _, kind := range s.finder.Types() {
			s.exceptions[Value{kind, Canonical(kind, exception)}] = true
		}
	}
	imageHosts := lowered(slices.Concat(trustedDomains, cfg.ImageHosts))
	s.markup = markup.Filter{Trusts: func(host string) bool { return within(host, imageHosts) }, ReasoningTags: cfg.ReasoningTags}
	if cfg.ReasoningTags == nil {
		s.markup.ReasoningTags = defaultReasoningTags
	}
	return s, nil
}

func lowered(domains []string) (lower []string) {
	for _, domain := range domains {
		lower = append(lower, strings.ToLower(domain))
	}
	return lower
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
	// Revealed is what the session has seen of the protected texts.
	Revealed protect.Revealed
	// Outside is what [Scrubber.Ask] learned about the text.
	Outside Outside
}

// Result is what one scan gives.
type Result struct {
	// Text is for the caller, in the scope's direction. If Blocked, it must not be used.
	Text string
	// Stored is for history and audit.
	Stored   string
	Findings []events.Finding
	// Values are the secrets and personal data among the findings.
	Values []Value
	// Blocked says that the policy refuses the text, and BlockedBy for which type.
	Blocked   bool
	BlockedBy string
	// Revealed is set if output quotes more of a protected text. The session must keep it.
	Revealed protect.Revealed
}

func (r *Result) block(kind string) {
	if !r.Blocked {
		r.Blocked, r.BlockedBy = true, kind
	}
}

// Find returns what is sensitive in text, sorted and not overlapping.
func (s *Scrubber) Find(text string) []events.Finding {
	var findings []events.Finding
	for _, m := range s.finder.Find(text) {
		if !s.isException(Value{m.Type, text[m.Start:m.End]}) {
			findings = append(findings, events.Finding{Type: m.Type, Start: m.Start, End: m.End, Rule: m.Rule})
		}
	}
	return findings
}

// Text scrubs a whole text. On its way to the user it is a [Stream] of one piece.
func (s *Scrubber) Text(text string, scope Scope) Result {
	if scope.Direction == ToUser {
		return s.Piece(&Stream{}, text, true, scope)
	}
	var r Result
	progress := sensitive.Progress{Pending: scope.Outside.in(text)}
	matches, _ := s.finder.Continue(&progress, text, true)
	r.Text, r.Stored = s.rewrite(text, matches, scope, &r, nil)
	return r
}
