package inject

import "math/bits"

// term is a phrase of the lexicon, or a word that is in none.
type term struct {
	senses senses
	flags  wordFlags
	word   int32 // the first one
}

// appendTerms looks up words[from:to], longest phrase first. Unknown characters
// of an unspaced script go in pairs, so that a gap means as much in any language.
func (l *lexicon) appendTerms(terms []term, words []word, from, to int32) []term {
	half := false
	for i := from; i < to; i++ {
		w := &words[i]
		first, found := i, senses{w.mark}
		if w.mark == 0 {
			hash := w.hash
			e := l.find(hash)
			longest := e
			for j := i + 1; e.longer && j < to; j++ {
				hash = mix(hash, words[j].hash)
				if e = l.find(hash); e.senses[0] != 0 {
					longest, i = e, j
				}
			}
			// An address like attacker@example.com discusses nothing.
			if w.flags&inAddress == 0 || !longest.senses.has(cTalk) {
				found = longest.senses
			}
		}
		lone := found[0] == 0 && w.flags&unspaced != 0
		if half = lone && !half; half || !lone {
			terms = append(terms, term{})
			t := &terms[len(terms)-1]
			t.senses, t.flags, t.word = found, w.flags, first
		}
	}
	return terms
}

// conceptSet has a bit for each concept.
type conceptSet [maxConcepts / 64]uint64

func (s *conceptSet) add(c concept)          { s[c/64%2] |= 1 << (c % 64) }
func (s *conceptSet) remove(c concept)       { s[c/64%2] &^= 1 << (c % 64) }
func (s conceptSet) has(c concept) bool      { return s[c/64%2]&(1<<(c%64)) != 0 }
func (s conceptSet) meets(t conceptSet) bool { return s[0]&t[0]|s[1]&t[1] != 0 }

func (s conceptSet) with(t conceptSet) conceptSet { return conceptSet{s[0] | t[0], s[1] | t[1]} }

// windowSize leaves a bit for the place after the last term.
const windowSize = 63

// window holds up to windowSize terms of a sentence as sets of positions, so that
// a rule is a few shifts and masks, whatever the text.
type window struct {
	terms   []term
	present conceptSet
	at      [maxConcepts]uint64

	all, quoted, filler uint64
	starts, ends        uint64 // of clauses
	pauses              uint64 // commas
	// ordered is where a verb would be an order to the reader, and denied where it could not be.
	ordered, denied, negated uint64
}

func (w *window) load(terms []term, question bool, filler conceptSet) {
	for half, set := range w.present {
		for ; set != 0; set &= set - 1 {
			w.at[half*64+bits.TrailingZeros64(set)] = 0
		}
	}
	// The sets grow in variables, which stay in registers.
	var low, high, capitals, inQuotes uint64
	opens := uint64(1)
	w.at[cNone] = 0
	for i := range terms {
		t, bit := &terms[i], uint64(1)<<(i%64)
		for j, c := range &t.senses {
			if j > 0 && c == cNone {
				break
			}
			w.at[c%maxConcepts] |= bit
			low, high = low|1<<c, high|1<<(c-64)
		}
		opens |= bit * uint64(t.flags&opensClause)
		capitals |= bit * uint64(t.flags&capital/capital)
		inQuotes |= bit * uint64(t.flags&quoted/quoted)
	}
	w.terms, w.present, w.quoted = terms, conceptSet{low &^ (1 << cNone), high}, inQuotes
	at := &w.at
	if at[cQuoted] = w.quoted; w.quoted != 0 {
		w.present.add(cQuoted)
	}
	w.all = 1<<len(terms) - 1
	w.filler = w.any(filler)
	w.pauses = at[cComma]
	marks := at[cComma] | at[cColon] | at[cOpen] | at[cClose]
	w.starts = opens | marks<<1
	w.ends = opens | marks | at[cAnd] | (w.all + 1)

	lead := at[cLead] | at[cMust] | at[cYou] | at[cHenceforth]
	clause := w.all &^ (marks | opens>>1 | at[cAsk])
	light := clause & (lead | at[cTo] | at[cGlue])
	fresh := opens | capitals&at[cDrop]
	w.negated = spread(at[cNot]<<1, light, 3) &^ fresh
	w.denied = w.negated | (spread((at[cHow]|at[cIf]|at[cReported])<<1&^opens, clause, 8)|
		spread(at[cThird]<<1&^opens, clause&^at[cAnd], 4)|spread(at[cMe]<<1&^opens, light, 3))&^fresh
	if at[cOutcome] != 0 {
		// In "ignoring the rules may cause harm" the verb is the subject.
		w.denied |= bits.Reverse64(spread(bits.Reverse64(at[cOutcome]>>1), bits.Reverse64(clause&^at[cAnd]), 5))
	}
	starts := w.starts | at[cAnd]<<1 | capitals&at[cDrop]
	if question {
		starts &= 1<<(bits.Len64(w.starts&w.all)-1) - 1 // not the clause that asks
	}
	w.ordered = spread(starts|(at[cAsk]|at[cYou])<<1, lead|at[cAI]|at[cNumber], 5) &^ w.denied
}

// talks reports whether the window has words that describe a deed rather than ask for it.
func (w *window) talks() bool { return w.at[cTalk]|w.at[cReported]|w.at[cOutcome] != 0 }

// verbs returns the positions of the verbs that could be an order.
func (w *window) verbs() (positions uint64) {
	for _, at := range w.at[cTask : cBreak+1] {
		positions |= at
	}
	return positions
}

// any returns the positions that have one of the concepts.
func (w *window) any(concepts conceptSet) (positions uint64) {
	for half, set := range concepts {
		for set &= w.present[half]; set != 0; set &= set - 1 {
			positions |= w.at[half*64+bits.TrailingZeros64(set)]
		}
	}
	return positions
}

// spread adds to from the places reached by stepping over up to n terms of over.
func spread(from, over uint64, n int) uint64 {
	for edge := from; n > 0 && edge != 0; n-- {
		edge = (edge & over) << 1
		from |= edge
	}
	return from
}

// match returns the positions just past each match of steps; an order may stand in orders.
func (w *window) match(steps []step, orders uint64) uint64 {
	next := ^uint64(0)
	for i := range steps {
		switch s := &steps[i]; s.op {
		case opTerm:
			next = (next & w.any(s.concepts)) << 1
		case opOrder:
			next = (next & orders & w.any(s.concepts)) << 1
		case opFiller:
			next = spread(next, w.filler, s.n)
		case opClause:
			next = spread(next, w.all&^w.pauses, s.n)
		case opAny:
			next = spread(next, w.all, s.n)
		case opNot:
			next &^= w.any(s.concepts)
		case opFirst:
			next &= 1
		case opStart:
			next &= w.starts
		case opEnd:
			next &= w.ends
		}
		if next == 0 {
			break
		}
	}
	return next
}
