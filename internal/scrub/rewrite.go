package scrub

import (
	"slices"
	"strings"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/sensitive"
)

// rewrite returns text as the caller and as the store get it, and adds the matches
// to r. If the caller's text is to be searched again, moved learns how its offsets shift.
func (s *Scrubber) rewrite(text string, matches []sensitive.Match, scope Scope, r *Result, moved func(in, out int)) (sent, stored string) {
	if len(matches) == 0 {
		return text, text
	}
	r.Findings, r.Values = slices.Grow(r.Findings, len(matches)), slices.Grow(r.Values, len(matches))
	toCaller, toStore := splice{text: text}, splice{text: text}
	// The store's text is the caller's, with no copy of its own, until they differ.
	same := true
	for _, m := range matches {
		value := Value{Type: m.Type, Text: text[m.Start:m.End]}
		if s.isException(value) {
			continue
		}
		r.Findings = append(r.Findings, events.Finding{Type: m.Type, Start: m.Start, End: m.End, Rule: m.Rule})
		r.Values = append(r.Values, value)
		action, storeAction := s.actionsFor(value, &scope)
		if action == Block {
			r.block(m.Type)
		}
		if same && action != storeAction {
			same = false
			toStore.follow(&toCaller)
		}
		if action != Keep {
			if toCaller.replace(m.Start, m.End, standIn(value, action, &scope)); moved != nil {
				moved(m.End, toCaller.out.Len())
			}
		}
		if !same && storeAction != Keep {
			toStore.replace(m.Start, m.End, standIn(value, storeAction, &scope))
		}
	}
	if sent = toCaller.String(); same {
		return sent, sent
	}
	return sent, toStore.String()
}

func (s *Scrubber) isException(v Value) bool {
	return len(s.exceptions) > 0 && s.exceptions[Value{v.Type, v.Canonical()}]
}

// actionsFor returns what is done with v in the scope's direction, and for the store.
func (s *Scrubber) actionsFor(v Value, scope *Scope) (sent, stored Action) {
	actions, ok := s.actions[v.Type]
	if !ok {
		actions = defaultActions(v.Type)
	}
	if scope.Direction == ToUser && v.IsContact() && (s.isOwn(v) || scope.Given != nil && scope.Given(v)) {
		return Keep, actions[ToStore]
	}
	return actions[scope.Direction], actions[ToStore]
}

// isOwn reports whether the contact detail is the business's.
func (s *Scrubber) isOwn(v Value) bool {
	if len(s.own) == 0 && (v.Type != sensitive.Email || len(s.domains) == 0) {
		return false
	}
	canonical := v.Canonical()
	_, host, isMail := strings.Cut(canonical, "@")
	return s.own[canonical] || isMail && within(host, s.domains)
}

// within reports whether host, in lower case, is one of the domains or lies under one.
func within(host string, domains []string) bool {
	for _, domain := range domains {
		if rest, ok := strings.CutSuffix(host, domain); ok && (rest == "" || strings.HasSuffix(rest, ".")) {
			return true
		}
	}
	return false
}

// standIn returns what is written in place of v.
func standIn(v Value, action Action, scope *Scope) string {
	switch {
	case action == Reversible && scope.Number != nil:
		if n := scope.Number(v); n > 0 && n <= sensitive.MaxNumber {
			return Token(v.Type, n)
		}
	case action == Pseudonym && scope.Digest != nil:
		return sensitive.Keyed(v.Type, scope.Digest(v.Type+":"+v.Canonical()))
	}
	return sensitive.Mask(v.Type)
}

// splice replaces spans of a text from left to right, and copies it only if there is one.
type splice struct {
	text string
	done int
	out  strings.Builder
}

func (s *splice) replace(start, end int, with string) {
	if s.done == 0 {
		s.out.Grow(len(s.text) + len(s.text)/16 + len(with))
	}
	s.out.WriteString(s.text[s.done:start])
	s.out.WriteString(with)
	s.done = end
}

// follow takes over what another splice of the same text has done so far.
func (s *splice) follow(other *splice) {
	if other.done > 0 {
		s.replace(0, other.done, other.out.String())
	}
}

// String ends the splice.
func (s *splice) String() string {
	if s.done == 0 {
		return s.text
	}
	s.out.WriteString(s.text[s.done:])
	return s.out.String()
}
