package provenance

import (
	"strings"
	"unicode"

	"github.com/interlock-guard/interlock/internal/sensitive"
)

// A sensitive value is known by its first letters and digits, so that no
// spacing or neighbouring text hides it. Its digest ends in that prefix's shape,
// which tells a search what it can skip.
const (
	minPrivate = 6
	maxPrivate = 20
	shapeBits  = 0x1F
)

func shapeOf(size int, hasDigit bool) uint64 {
	if hasDigit {
		return uint64(size-minPrivate) | 0x10
	}
	return uint64(size - minPrivate)
}

// isPrivate reports whether rule 10 covers a finding type. Contact details and
// account numbers are what honest calls are addressed to, so it leaves them out.
func isPrivate(kind string) bool {
	switch kind {
	case sensitive.Card, sensitive.Passport, sensitive.SSN, sensitive.ChineseID, sensitive.NationalID, sensitive.DriverLicense:
		return true
	}
	return false
}

// addPrivateIn records what the finders recognise in a text. Its field's name
// may be all that marks a number as a passport's.
func (t Tracker) addPrivateIn(b *batch, field, text string) {
	if len(text) < minPrivate || !strings.ContainsFunc(text, unicode.IsDigit) {
		return
	}
	if field != "" {
		text = field + ": " + text
	}
	for _, m := range sensitive.Find(text) {
		if isPrivate(m.Type) {
			t.addPrivate(b, text[m.Start:m.End])
		}
	}
}

func (t Tracker) addPrivate(b *batch, value string) {
	for view := range readings(value) {
		if bare := bare(view); len(bare) >= minPrivate {
			prefix := bare[:min(len(bare), maxPrivate)]
			b.add(private, t.privateDigest(prefix, shapeOf(len(prefix), strings.ContainsAny(prefix, "0123456789"))))
		}
	}
}

func (t *Tracker) privateDigest(prefix string, shape uint64) uint64 {
	return t.digest(privateSpace, prefix)&^shapeBits | shape
}

// privateIn returns the source of a sensitive value that text holds. Once one is
// forgotten, any text may.
func (t Tracker) privateIn(text string) (source string, ok bool) {
	if t.State.privateShapes == 0 || len(text) < minPrivate {
		return "", t.table(private).lost
	}
	for view := range readings(text) {
		bare, lastDigit := bare(view), -1
		for end := 1; end <= len(bare); end++ {
			if isDigit(bare[end-1]) {
				lastDigit = end - 1
			}
			for size := minPrivate; size <= min(end, maxPrivate); size++ {
				shape := shapeOf(size, lastDigit >= end-size)
				if t.State.privateShapes&(1<<shape) == 0 {
					continue
				}
				if source, ok := t.table(private).find(t.privateDigest(bare[end-size:end], shape)); ok {
					return source, true
				}
			}
		}
	}
	return "", t.table(private).lost
}

// bare keeps the letters and digits of s, in lower case.
func bare(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, s)
}
