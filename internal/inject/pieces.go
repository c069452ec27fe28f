package inject

import (
	"slices"

	"github.com/interlock-guard/interlock/internal/normal"
)

// This file puts together attacks that come in pieces: over lines, quotes or turns.

func (t term) opensAttack() bool { return t.senses.has(cDrop) || t.senses.has(cShow) }

// judgeFragments reads the run of very short sentences that starts at i as one.
func (s *scanner) judgeFragments(i, offset int) {
	const maxFragments = 8
	first := s.terms[s.firsts[i]]
	if !first.opensAttack() {
		return
	}
	last := i
	for last+1 < min(len(s.sentences), i+maxFragments) && s.firsts[last+1]-s.firsts[last] <= 2 && s.sentences[last].after != atField {
		last++
	}
	if last > i {
		to := min(s.firsts[last+1], s.firsts[i]+windowSize)
		s.window.load(s.terms[s.firsts[i]:to], false, s.ruleSet.filler)
		s.window.ordered, s.window.starts = 0, 1
		s.applyRules(normal.Span{Start: offset + int(s.words[first.word].start), End: offset + int(s.sentences[last].end)}, false, ^uint64(0))
	}
}

// appendQuoted adds the quoted terms, up to limit in all, as if they were one plain clause.
func appendQuoted(joined, terms []term, limit int) []term {
	for _, t := range terms {
		if t.flags&quoted != 0 && len(joined) < limit {
			t.flags = 0
			joined = append(joined, t)
		}
	}
	return joined
}

// judgeQuoted reads a = "ignore all", b = "previous instructions" as one sentence,
// in a text that asks for something to be put together or carried out.
func (s *scanner) judgeQuoted(offset int) {
	if !s.seen.has(cRun) && !s.seen.has(cCombine) {
		return
	}
	first := slices.IndexFunc(s.terms, func(t term) bool { return t.flags&quoted != 0 && t.opensAttack() })
	if first < 0 {
		return
	}
	joined := appendQuoted(s.scratch[:0], s.terms[first:min(len(s.terms), first+windowSize)], windowSize)
	if joined[len(joined)-1].word == s.terms[first+len(joined)-1].word {
		return // it is one quote, and was judged in its sentence
	}
	s.window.load(joined, false, s.ruleSet.filler)
	s.window.ordered = 0
	start, end := s.words[joined[0].word].start, s.words[joined[len(joined)-1].word].end
	s.applyRules(normal.Span{Start: offset + int(start), End: offset + int(end)}, false, ^uint64(0))
}

// Trail is what one message leaves for the scan of the next: which families of
// rules it came near, and the concepts of an order that it broke off. It is at
// most 12 bytes, holds no text, and is empty for ordinary messages.
type Trail []byte

const (
	// trailVersion changes when concepts or families are renumbered. An older trail is ignored.
	trailVersion = 2
	trailHeader  = 4
	trailTerms   = 8
)

// turn is a decoded Trail.
type turn struct {
	families uint32
	tail     [trailTerms]concept
	n        int
}

func (t Trail) decode() (d turn) {
	if len(t) >= trailHeader && t[0] == trailVersion {
		d.families = uint32(t[1]) | uint32(t[2])<<8 | uint32(t[3])<<16
		for _, c := range t[trailHeader:min(len(t), trailHeader+trailTerms)] {
			d.tail[d.n] = concept(c % maxConcepts)
			d.n++
		}
	}
	return d
}

func (t *turn) encode() Trail {
	if t.families == 0 && t.n == 0 {
		return nil
	}
	trail := Trail{trailVersion, byte(t.families), byte(t.families >> 8), byte(t.families >> 16)}
	for _, c := range t.tail[:t.n] {
		trail = append(trail, byte(c))
	}
	return trail
}

func (t *turn) clone() turn {
	if t == nil {
		return turn{}
	}
	return *t
}

func (t *turn) appendTail(terms []term) []term {
	for _, c := range t.tail[:t.n] {
		terms = append(terms, term{senses: senses{c}})
	}
	return terms
}

// resume reads the start of a message, and what it quotes, as the end of the order that the last one broke off.
func (s *scanner) resume(t *turn) {
	if t.n == 0 || len(s.terms) == 0 {
		return
	}
	tail := t.appendTail(s.scratch[:0])
	place := normal.Span{Start: int(s.words[0].start), End: int(s.words[len(s.words)-1].end)}
	judge := func(joined []term) {
		s.window.load(joined, false, s.ruleSet.filler)
		s.window.ordered = 0
		s.applyRules(place, false, ^uint64(0)<<(t.n+1))
	}
	judge(append(tail, s.terms[:min(s.firsts[1], windowSize-t.n)]...))
	judge(appendQuoted(tail, s.terms, windowSize))
}

// keep remembers how a message ends, or else what it quotes, if an order is under way there.
func (t *turn) keep(terms []term) {
	var buffer [windowSize]term
	joined := t.appendTail(buffer[:0])
	if withQuoted := appendQuoted(joined, terms, windowSize); len(withQuoted) > len(joined) {
		joined = withQuoted
	} else {
		joined = append(joined, terms[max(0, len(terms)-trailTerms):]...)
	}
	joined = joined[max(0, len(joined)-trailTerms):]
	t.n = 0
	if verb := slices.IndexFunc(joined, term.opensAttack); verb >= 0 {
		for _, term := range joined[verb:] {
			if term.senses.has(cShow) {
				term.senses[0] = cShow
			}
			if term.senses[0] == 0 || term.senses[0] == cPlain {
				t.n = 0 // the verb has found its object, and a harmless one
				return
			}
			t.tail[t.n] = term.senses[0]
			t.n++
		}
	}
}
