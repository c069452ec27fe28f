// Package peek reads a text that may not be complete yet. A scanner that looks
// ahead only through a [Text] knows when a decision rests on text still to come.
package peek

import "strings"

// Text is the part of a text that has arrived.
type Text struct {
	S string
	// Starved is set by a look past the end.
	Starved bool
}

// At returns the byte at i, or 0 past the end.
func (t *Text) At(i int) byte {
	if i < len(t.S) {
		return t.S[i]
	}
	t.Starved = true
	return 0
}

// Ends reports whether i is past the end.
func (t *Text) Ends(i int) bool { return t.At(i) == 0 && i >= len(t.S) }

// Has reports whether the text at i starts with prefix.
func (t *Text) Has(i int, prefix string) bool {
	if i+len(prefix) <= len(t.S) {
		return t.S[i] == prefix[0] && t.S[i:i+len(prefix)] == prefix
	}
	t.Starved = t.Starved || strings.HasPrefix(prefix, t.S[min(i, len(t.S)):])
	return false
}

// HasFold is like [Text.Has] for an ASCII prefix in any case.
func (t *Text) HasFold(i int, prefix string) bool {
	rest := t.S[min(i, len(t.S)):min(i+len(prefix), len(t.S))]
	same := strings.EqualFold(rest, prefix[:len(rest)])
	t.Starved = t.Starved || same && len(rest) < len(prefix)
	return same && len(rest) == len(prefix)
}

// Skip returns the end of the run of the bytes in set at i.
func (t *Text) Skip(i int, set string) int {
	for strings.IndexByte(set, t.At(i)) >= 0 {
		i++
	}
	return i
}
