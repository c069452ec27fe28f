// Package sieve finds where any of some hundred short patterns may start, in one
// pass that costs a table look-up for each byte and has no branch to mispredict.
// It misses none, and also stops at a few places that only resemble one.
//
// The method is shift-or over pairs of bytes, as in Hyperscan's FDR (Wang et al., 2019).
// Patterns share lanes, and a lane lets pass at each place what any of its patterns
// has there. What passes one of eight coarse lanes is held against 64 fine ones.
package sieve

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/interlock-guard/interlock/internal/lanes"
)

// Reach is how many bytes of a pattern count, from its start on.
const Reach = 7

const fineLanes = 64

// Pattern lists the bytes that may stand before a place, at it, and at each one after it.
type Pattern []string

// Sieve holds a set of patterns in half a megabyte. It is safe for concurrent use.
type Sieve struct {
	// refused has a byte for each place, and in it a bit for each coarse lane that
	// does not let the pair end there.
	refused [1 << 16]uint64
	// allowed has a bit for each fine lane that lets the byte pass at a place.
	allowed [1 + Reach][256]uint64
}

// New returns the sieve for patterns, each of two places or more after the first.
func New(patterns []Pattern) *Sieve {
	// Neighbours in this order are alike, so together they let little else pass.
	patterns = slices.Clone(patterns)
	for i, p := range patterns {
		patterns[i] = p[:min(len(p), 1+Reach)]
	}
	slices.SortFunc(patterns, func(a, b Pattern) int {
		return cmp.Or(len(a)-len(b), slices.Compare(a[1:], b[1:]), cmp.Compare(a[0], b[0]))
	})
	patterns = slices.CompactFunc(patterns, slices.Equal)

	s := new(Sieve)
	// The lanes are for two to six places, and the last three for seven.
	const placesOfLanes = 0x00_E0_F0_F8_FC_FE_FF_FF
	for pair := range s.refused {
		s.refused[pair] = placesOfLanes
	}
	// A broad pattern would open any fine lane that it shared.
	broad := 0
	narrow := slices.DeleteFunc(slices.Clone(patterns), Pattern.isBroad)
	for _, p := range patterns {
		coarse := len(p) - 3
		if len(p) > Reach {
			coarse += int(p[1][0]) % 3
		}
		if s.addCoarse(p, coarse); p.isBroad() {
			s.addFine(p, broad%fineLanes)
			broad++
		}
	}
	for i, p := range narrow {
		s.addFine(p, fineLanes-1-i*max(1, fineLanes-broad)/len(narrow))
	}
	return s
}

// isBroad reports whether more than the two cases of a letter may stand inside the pattern.
func (p Pattern) isBroad() bool {
	return slices.ContainsFunc(p[1:len(p)-1], func(set string) bool { return len(set) > 2 })
}

func (s *Sieve) addCoarse(p Pattern, lane int) {
	for place := range len(p) - 1 {
		for _, second := range []byte(p[place+1]) {
			for _, first := range []byte(p[place]) {
				s.refused[uint16(first)|uint16(second)<<8] &^= 1 << (8*place + lane)
			}
		}
	}
}

func (s *Sieve) addFine(p Pattern, lane int) {
	for place := range s.allowed {
		if place < len(p) {
			for _, c := range []byte(p[place]) {
				s.allowed[place][c] |= 1 << lane
			}
			continue
		}
		for c := range s.allowed[place] {
			s.allowed[place][c] |= 1 << lane
		}
	}
}

// Next returns the first place from i on at which a pattern may start, or the
// length of text. It takes the bytes before i and past the end to be zero.
func (s *Sieve) Next(text string, i int) int {
	if i >= len(text) || s.fits(window(text, i)<<8) {
		return min(i, len(text))
	}
	at, state := i, ^uint64(0)
	for at+block <= len(text) {
		var passed lanes.Set
		for at, state, passed = s.pass(text, at, state); passed != 0; passed &= passed - 1 {
			if start := at - lanes.Size + 1 + passed.First() - (Reach - 1); s.fits(lanes.At(text, start-1)) {
				return start
			}
		}
	}
	// The last few places have no eight bytes after them.
	start := max(i+1, at+1-(Reach-1))
	for b := window(text, start-1); start < len(text) && !s.fits(b); start++ {
		if b >>= 8; start+Reach < len(text) {
			b |= lanes.Bytes(text[start+Reach]) << 56
		}
	}
	return start
}

// block is eight bytes and the one before them.
const block = 1 + lanes.Size

// pass takes in the bytes after text[at], eight at a time, until a coarse lane lets a pattern
// pass or too few are left. It says at which of the last eight a pattern's reach ends.
func (s *Sieve) pass(text string, at int, state uint64) (int, uint64, lanes.Set) {
	for refused := &s.refused; ; {
		b := text[at : at+block]
		// Two bytes at a time keep the chain of results short. Each leaves two verdicts on top.
		s1 := state<<16 | (refused[pair(b, 0)]<<8 | refused[pair(b, 1)])
		s2 := s1<<16 | (refused[pair(b, 2)]<<8 | refused[pair(b, 3)])
		s3 := s2<<16 | (refused[pair(b, 4)]<<8 | refused[pair(b, 5)])
		state = s3<<16 | (refused[pair(b, 6)]<<8 | refused[pair(b, 7)])
		if at += lanes.Size; (s1&s2&s3&state)>>48 != 0xFFFF || at+block > len(text) {
			verdicts := bits.ReverseBytes64(s1>>48<<48 | s2>>48<<32 | s3>>48<<16 | state>>48)
			return at, state, lanes.Bytes(verdicts).Other(0xFF)
		}
	}
}

func pair(b string, i int) uint16 { return uint16(b[i]) | uint16(b[i+1])<<8 }

// fits reports whether a fine lane lets the bytes pass.
func (s *Sieve) fits(b lanes.Bytes) bool {
	a := &s.allowed
	return a[0][byte(b)]&a[1][byte(b>>8)]&a[2][byte(b>>16)]&a[3][byte(b>>24)]&
		a[4][byte(b>>32)]&a[5][byte(b>>40)]&a[6][byte(b>>48)]&a[7][byte(b>>56)] != 0
}

// window returns the eight bytes at i, with zeros past the end.
func window(text string, i int) (b lanes.Bytes) {
	if i+lanes.Size <= len(text) {
		return lanes.At(text, i)
	}
	if last := len(text) - lanes.Size; last >= 0 {
		return lanes.At(text, last) >> (8 * (i - last))
	}
	for k := len(text) - 1; k >= i; k-- {
		b = b<<8 | lanes.Bytes(text[k])
	}
	return b
}
