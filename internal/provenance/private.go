package provenance

import (
	"strings"
	"unicode"

	"github.com/interlock-guard/interlock/internal/sensitive"
)

// A sensitive value is known by its first letters and digits, so that no
// spacing or neighbouring text hides it. Its digest ends in that prefix's size.
const (
	minPrivate = 6
	maxPrivate = 20
	sizeBits   = 0xF
)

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
			b.add(private, t.privateDigest(bare[:min(len(bare), maxPrivate)]))
		}
	}
}

func (t *Tracker) privateDigest(prefix string) uint64 {
	return t.digest(privateSpace, prefix)&^sizeBits | uint64(len(prefix)-minPrivate)
}

// privateIn returns the source of a sensitive value that text holds. Once one is
// forgotten, any text may.
func (t Tracker) privateIn(text string) (source string, ok bool) {
	if t.State.privateSizes == 0 || len(text) < minPrivate {
		return "", t.table(private).lost
	}
	for view := range readings(text) {
		bare := bare(view)
		for size := minPrivate; size <= maxPrivate; size++ {
			if t.State.privateSizes&(1<<(size-minPrivate)) == 0 {
				continue
			}
			for i := 0; i+size <= len(bare); i++ {
				if source, ok := t.table(private).find(t.privateDigest(bare[i : i+size])); ok {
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
