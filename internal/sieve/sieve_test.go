package sieve_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/interlock-guard/interlock/internal/sieve"
)

// starts is the plain way to tell whether p starts at text[at].
func starts(p sieve.Pattern, text string, from, at int) bool {
	padded := "\x00" + text[from:] + strings.Repeat("\x00", len(p))
	for place, set := range p {
		if strings.IndexByte(set, padded[at-from+place]) < 0 {
			return false
		}
	}
	return true
}

func TestNoPatternIsMissed(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	some := func(n int) string {
		text := make([]byte, n)
		for i := range text {
			text[i] = "\x00abc\xE4\xFF"[r.IntN(6)]
		}
		return string(text)
	}
	for round := range 100 {
		patterns := make([]sieve.Pattern, 1+round*round/50)
		for i := range patterns {
			for range 3 + r.IntN(8) {
				patterns[i] = append(patterns[i], some(1+r.IntN(3)))
			}
		}
		s := sieve.New(patterns)
		for range 100 {
			text := some(r.IntN(80))
			from := r.IntN(len(text) + 1)
			next := s.Next(text, from)
			if next < from || next > len(text) {
				t.Fatalf("%q from %d: stopped at %d", text, from, next)
			}
			for at := from; at < next; at++ {
				if slices.ContainsFunc(patterns, func(p sieve.Pattern) bool { return starts(p, text, from, at) }) {
					t.Fatalf("%q in %q: passed over %d", patterns, text, at)
				}
			}
		}
	}
}

func TestOtherTextIsPassedOver(t *testing.T) {
	s := sieve.New([]sieve.Pattern{{" ", "kK", "e", "y"}, {"ab", "@", "cd"}})
	for size := range 40 {
		before := strings.Repeat("monkey a@ kex ", 3)[:size] + "."
		for rest, want := range map[string]int{" Key": 1, "b@c and more to read": 1, " ke": 3} {
			if got := s.Next(before+rest, 0); got != len(before)+want {
				t.Fatalf("%q: stopped at %d", before+rest, got)
			}
		}
	}
}
