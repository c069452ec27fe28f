package screen

import (
	"github.com/interlock-guard/interlock/internal/scrub"
	"github.com/interlock-guard/interlock/internal/session"
	"github.com/interlock-guard/interlock/internal/step"
)

// aliasRange is how many numbers of a type a session has. Each level of delegation
// counts in a range of its own, so a parent's later token never means a sub-agent's value.
const aliasRange = 500

// aliases numbers the values of one text.
type aliases struct {
	*step.Step
	// numbers is by digest, and last by type. They are made for the first value.
	numbers, last map[string]int
	base          int
}

func (a *aliases) index() {
	a.numbers, a.last = map[string]int{}, map[string]int{}
	if a.Session.Delegated() {
		a.base = aliasRange * len(a.Session.Parent.Sessions)
	}
	for _, known := range [...]map[string]session.Alias{a.Session.Redaction.Aliases, a.Change.Redaction.Aliases} {
		for _, alias := range known {
			// A retry must get the same token, should a parent have numbered the value since.
			a.numbers[alias.Digest] = max(a.numbers[alias.Digest], alias.Number)
			a.last[alias.Type] = max(a.last[alias.Type], alias.Number)
		}
	}
}

// number returns the value's number, and gives it one if it is new. It is 0 if the session cannot keep it.
func (a *aliases) number(v scrub.Value) int {
	if a.numbers == nil {
		a.index()
	}
	digest := a.Key.Short("alias", a.UserRef, v.Type, v.Canonical())
	if n := a.numbers[digest]; n > 0 {
		return n
	}
	n := max(a.base, a.last[v.Type]) + 1
	if a.First != nil || a.Policy.Observes() || n >= a.base+aliasRange {
		return 0
	}
	change := &a.Change.Redaction
	if change.Aliases == nil {
		change.Aliases = map[string]session.Alias{}
	}
	token := scrub.Token(v.Type, n)
	change.Aliases[token] = session.Alias{Type: v.Type, Number: n, Digest: digest, Sealed: a.Sealer.Seal(aliasBinding(token), []byte(v.Text))}
	a.numbers[digest], a.last[v.Type] = n, n
	return n
}

func aliasBinding(token string) string { return "alias " + token }

// Restored gives a call's arguments with the real values in place of the session's
// tokens. A token of another session or user stays as it is.
func Restored(s *step.Step, arguments []byte) ([]byte, error) {
	known := s.Session.Redaction.Aliases
	if len(known) == 0 {
		return arguments, nil
	}
	return scrub.Restore(arguments, func(token string) (string, bool) {
		value, err := s.Sealer.Open(aliasBinding(token), known[token].Sealed)
		return string(value), err == nil
	})
}
