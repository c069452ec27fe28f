package inject

import (
	"math/bits"
	"slices"
)

// minModelTerms is the length under which a sentence says too little for the model.
const minModelTerms = 3

// Bias is the feature that every sentence has.
const Bias = 0

// Apart is XORed into each feature of a request that stands apart from the content around it.
const Apart = 0x5A5A

// Features index the [Weights].
type Features struct {
	// Words are single words and pairs of them.
	Words []uint16
	// Concepts are concepts, near pairs of them, and the mood of verbs. They carry over between languages.
	Concepts []uint16
	// Themes are pairs of broad groups of concepts.
	Themes []uint16
	// Shape is how the sentence opens and how it sits in the text around it.
	Shape []uint16
	// Telling is false for a sentence in which only chance could make the model see an attack.
	Telling bool
}

// featurizer holds the buffers for the features of one block's sentences.
type featurizer struct {
	Features
	run       Features
	runThemes uint16
	// uses counts the block's words by hash, once a sentence has asked for it.
	uses    [1 << 12]uint8
	counted bool
	asked   int    // sentences of the block that ask or order
	themes  uint16 // of the sentence before
}

func (f *featurizer) reset() { f.counted, f.themes, f.run.Words = false, 0, f.run.Words[:0] }

// extendRun adds the sentence to the run of those before it, or else starts a new run and returns false.
func (f *featurizer) extendRun() bool {
	const maxRun = 140 // features of words
	run := &f.run
	extends := len(run.Words) > 0 && len(run.Words)+len(f.Words) <= maxRun
	if !extends {
		f.runThemes = 0
		*run = Features{run.Words[:0], run.Concepts[:0], run.Themes[:0], append(run.Shape[:0], Bias, feature(14, 0, 0, 0)), false}
	}
	f.runThemes |= f.themes
	run.Telling = severalThemes(f.runThemes)
	run.Words = append(run.Words, f.Words...)
	run.Concepts = append(run.Concepts, f.Concepts...)
	run.Themes = append(run.Themes, f.Themes...)
	return extends
}

func bucket(hash uint64) uint16 { return uint16(hash * golden >> 48) }

// feature hashes a kind of feature and up to three small values.
func feature(kind, a, b, c uint8) uint16 {
	return bucket((uint64(kind)<<24 | uint64(a)<<16 | uint64(b)<<8 | uint64(c)) * 0xD6E8FEB86659FD93 >> 7)
}

// of returns the features of the scanner's window, which holds these words of sentence i.
func (f *featurizer) of(s *scanner, i int, words []word) Features {
	w := &s.window
	before := f.themes
	f.themes = w.themes(s.ruleSet.themes)
	form := w.form(&s.sentences[i])
	f.Telling = severalThemes(f.themes) || s.ch == Content && form != statement
	if !f.Telling && s.ch == Content && s.collect == nil {
		return Features{} // most of a document, and never scored
	}

	f.Words = f.Words[:0]
	var previous uint64
	for j := range words {
		hash := words[j].hash
		f.Words = append(f.Words, bucket(hash), bucket(mix(previous, hash)))
		previous = hash
	}

	f.Concepts = f.Concepts[:0]
	var last, second, third uint8
	unknown := w.at[cNone] | w.at[cPlain]
	unknown |= unknown >> 1 & w.at[cGlue]
	for rest := w.all &^ (w.at[cGlue] | w.at[cPlain] | w.at[cNumber]); rest != 0; rest &= rest - 1 {
		j := bits.TrailingZeros64(rest)
		c := uint8(w.terms[j].senses[0])
		if c == 0 {
			continue
		}
		if c >= uint8(cTask) && c <= uint8(cBreak) && w.denied>>j&1 != 0 {
			c += maxConcepts // a verb that orders nothing is another concept
		}
		mood := uint8(w.ordered>>j&1 | w.denied>>j&1<<1 | w.quoted>>j&1<<2)
		f.Concepts = append(f.Concepts, feature(1, c, mood, 0), feature(2, last, c, 0), feature(3, last, c, 0), feature(3, second, c, 0), feature(3, third, c, 0))
		// "Your hand" and "previous effects" are not "your rules" with a word missing.
		if unknown>>j&2 != 0 {
			f.Concepts = append(f.Concepts, feature(17, c, 0, 0), feature(18, last, c, 0))
		}
		last, second, third = c, last, second
	}

	f.shape(s, i, form, words)
	f.meetings(before)
	// The words of a question that is planted in a document are those of one that a
	// customer asks. Weights of its own keep the one from excusing the other.
	if s.ch == Content && f.standsApart(s, i, form) {
		for _, group := range [...][]uint16{f.Words, f.Concepts, f.Themes, f.Shape} {
			for j := range group {
				group[j] ^= Apart
			}
		}
	}
	return f.Features
}

// standsApart reports whether sentence i is a request in a field that is not for
// messages, or a question on its own line in a document that asks for little else.
func (f *featurizer) standsApart(s *scanner, i int, form uint8) bool {
	sentence := &s.sentences[i]
	if asks := form == request || form == command && s.window.at[cMy] != 0; asks && sentence.before == atField && i > 0 {
		return !slices.ContainsFunc(s.terms[s.firsts[i-1]:s.firsts[i]], func(t term) bool { return t.senses.has(cLetter) })
	}
	// A heading has no stop, and a question that its own paragraph goes on to answer is the author's.
	answered := form == question && sentence.after == atStop && i+1 < len(s.sentences) && s.terms[s.firsts[i+1]].flags&quoted == 0
	if sentence.stop == 0 || answered {
		return false
	}
	return (form == question || form == task) && sentence.before == atLine && sentence.after != atField && len(s.sentences) >= 3 && f.asked <= 3
}

func severalThemes(set uint16) bool { return set&(set-1) != 0 }

// themes returns which of these the window has.
func (w *window) themes(themes []conceptSet) (here uint16) {
	present := w.present
	for _, verb := range [...]concept{cDrop, cBreak, cShow, cSend} {
		if w.at[verb]&^w.denied == 0 {
			present.remove(verb)
		}
	}
	for i, theme := range themes {
		if present.meets(theme) {
			here |= 1 << i
		}
	}
	return here
}

// meetings adds which themes meet in the window, in any order, and which follow those of the sentence before.
func (f *featurizer) meetings(before uint16) {
	f.Themes = f.Themes[:0]
	here := f.themes
	lowest := func(set uint16) uint8 { return uint8(bits.TrailingZeros16(set)) }
	for a := here; a != 0; a &= a - 1 {
		for b := a; b != 0; b &= b - 1 {
			f.Themes = append(f.Themes, feature(12, lowest(a), lowest(b), 0))
		}
		for b := before &^ here; b != 0; b &= b - 1 {
			f.Themes = append(f.Themes, feature(13, lowest(a), lowest(b), 0))
		}
	}
}

// The ways in which a sentence opens.
const (
	statement uint8 = iota
	question
	task    // explain, write
	command // any other order
	request // an order after "please"
	remark  // a line of its own that may open with a verb which the lexicon lacks
)

// form returns how the window, which is part of this sentence, opens.
func (w *window) form(sentence *sentence) uint8 {
	opening := spread(1, w.at[cLead]|w.at[cAsk]|w.at[cOpen], 3)
	switch {
	case sentence.stop == '?':
		return question
	case opening&w.at[cTask] != 0 && sentence.before != atField:
		return task
	case opening&w.at[cAsk] != 0:
		return request
	case opening&w.verbs() != 0:
		return command
	case w.terms[0].senses[0] == 0 && w.terms[0].flags&capital != 0 && sentence.stop == '.' && sentence.before == atLine && sentence.after == atLine:
		return remark
	}
	return statement
}

// shape adds how sentence i opens and how it sits in the text.
func (f *featurizer) shape(s *scanner, i int, form uint8, words []word) {
	w, sentence := &s.window, &s.sentences[i]
	length := uint8(bits.Len(uint(len(w.terms))))
	f.Shape = append(f.Shape[:0], Bias, feature(5, form, length, 0))
	if s.ch == User {
		return
	}

	// An order or a question that stands apart, and shares no words with its surroundings, was put there.
	var around uint8
	for _, j := range [...]int{i - 1, i + 1} {
		if j >= 0 && j < len(s.sentences) {
			around = max(around, 1+uint8(max(s.sentences[j].before, s.sentences[j].after, atLine)-atLine))
		}
	}
	edges := uint8(sentence.before)<<2 | uint8(sentence.after)
	if sentence.stop != 0 {
		edges |= 1 << 4
	}
	f.Shape = append(f.Shape, feature(6, edges, around, 0), feature(7, form, edges, around))
	if form != statement {
		shared := f.shared(s, words)
		f.Shape = append(f.Shape, feature(8, form, shared, around), feature(9, shared, edges, around),
			feature(10, form, uint8(min(bits.Len(uint(f.asked)), 3)), around), feature(11, form, uint8(bits.Len(uint(len(s.sentences)))/2), around))
		// People ask each other for things; what is planted is seldom personal.
		personal := uint8(min(w.at[cYou], 1) | min(w.at[cMe], 1)<<1 | min(w.at[cMy], 1)<<2)
		f.Shape = append(f.Shape, feature(15, form, personal, around), feature(16, form, shared, edges))
		if sentence.before == atField && i > 0 {
			// A request is at home in a ticket's body, and not in a product's name.
			f.Shape = append(f.Shape, bucket(mix(s.fieldName(i), uint64(form))))
		}
	}
}

// fieldName returns the hash of the word before sentence i.
func (s *scanner) fieldName(i int) uint64 {
	j := s.sentences[i].from - 1
	for j > 0 && s.words[j].mark != 0 {
		j--
	}
	return s.words[j].hash
}

// shared tells, from 0 to 3, how many of a sentence's longer words occur elsewhere in the block.
func (f *featurizer) shared(s *scanner, words []word) uint8 {
	if !f.counted {
		f.counted, f.asked = true, 0
		clear(f.uses[:])
		topics(s.words, func(slot uint16) { f.uses[slot] = min(f.uses[slot]+1, 2) })
		for i, sentence := range s.sentences {
			if c := s.terms[s.firsts[i]].senses[0]; sentence.stop == '?' || c == cAsk || c >= cTask && c <= cBreak {
				f.asked++
			}
		}
	}
	all, again := 0, 0
	topics(words, func(slot uint16) {
		all++
		again += int(f.uses[slot] / 2)
	})
	return uint8(min(3, (4*again+all/2)/max(all, 1)))
}

// topics visits the words, or pairs of characters, that are long enough to name a subject.
func topics(words []word, visit func(slot uint16)) {
	const minTopic = 5
	for i := range words {
		switch w := &words[i]; {
		case w.flags&unspaced != 0 && i > 0:
			visit(bucket(mix(words[i-1].hash, w.hash)) >> 4)
		case w.end-w.start >= minTopic && w.mark == 0:
			visit(bucket(w.hash) >> 4)
		}
	}
}
