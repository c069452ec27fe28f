package inject

import (
	"math/bits"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/interlock-guard/interlock/internal/normal"
)

// passage is a scored part of a text.
type passage struct {
	normal.Span
	score float64
	rule  string
}

// The rule names that are not a family of rules.txt.
const (
	ruleModel     = "model"
	ruleInvisible = "invisible-text"
)

const (
	// blockSize bounds the memory of a scan; blockOverlap is longer than any rule reaches.
	blockSize    = 16 << 10
	blockOverlap = 400
	// windowOverlap does the same for a sentence that is longer than a window.
	windowOverlap = 20
	// maxMention is how many terms a quoted example has at most; a longer one could carry a payload.
	maxMention = 14
	// invisibleScore is what words that nobody can see score, whatever they say.
	invisibleScore = 0.8
)

// scanner holds the buffers of one scan.
type scanner struct {
	*Detector
	lexer
	ruleSet    *ruleSet
	weights    *Weights
	ch         Channel
	exceptions []matcher
	excepted   []string

	terms    []term
	firsts   []int // each sentence's first term, and then the end
	window   window
	features featurizer
	hits     []hit
	passages []passage
	scratch  [windowSize]term
	// seen holds the concepts of the text so far.
	seen conceptSet
	// collect, if set, is given each sentence's features in place of the model.
	collect func(text string, f Features)
}

var scanners = sync.Pool{New: func() any { return new(scanner) }}

func newScanner(d *Detector, ch Channel) *scanner {
	s := scanners.Get().(*scanner)
	model := d.model
	if model == nil {
		model = theModel()
	}
	s.Detector, s.ch, s.weights = d, ch, &model[ch]
	s.lexicon, s.ruleSet = theLexicon(), theRules()
	s.exceptions, s.excepted, s.collect = nil, nil, nil
	return s
}

func (s *scanner) release() {
	const keep = 1 << 12
	if cap(s.hits) < keep && cap(s.passages) < keep {
		scanners.Put(s)
	}
}

// scan scores a text and all that is encoded in it. The result is valid until the next call.
func (s *scanner) scan(text string, turn *turn) []passage {
	s.passages = s.passages[:0]
	folded := normal.Fold(text)
	s.read(folded.Text, false, turn)
	s.trace(0, folded.Origin)
	for _, layer := range normal.Layers(text, folded) {
		first := len(s.passages)
		s.read(layer.Text, layer.Encoding != normal.Escaped, nil)
		if layer.Encoding == normal.Invisible && strings.Count(layer.Text, " ") >= 2 {
			s.passages = append(s.passages, passage{normal.Span{End: len(layer.Text)}, invisibleScore, ruleInvisible})
		}
		s.trace(first, layer.Origin)
	}
	return s.passages
}

// trace maps the passages from first on to the text that theirs was made from.
func (s *scanner) trace(first int, origin func(start, end int) (int, int)) {
	for i := first; i < len(s.passages); i++ {
		p := &s.passages[i]
		p.Start, p.End = origin(p.Start, p.End)
	}
}

// read adds the passages of one folded text; covert says that it was encoded.
func (s *scanner) read(text string, covert bool, turn *turn) {
	text = s.except(text)
	s.seen = conceptSet{}
	s.weigh(text, s.findHits(text, turn), covert, turn)
	seen := s.seen
	if seen.has(cRotated) {
		plain := rotated(text)
		s.weigh(plain, s.findHits(plain, nil), true, nil)
	}
	if seen.has(cReversed) && utf8.ValidString(text) {
		first, plain := len(s.passages), reversed(text)
		s.weigh(plain, s.findHits(plain, nil), true, nil)
		s.trace(first, func(start, end int) (int, int) { return len(text) - end, len(text) - start })
	}
	for _, m := range s.rules {
		if m.channels[s.ch] {
			for _, at := range m.pattern.FindAllStringIndex(text, -1) {
				s.passages = append(s.passages, passage{normal.Span{Start: at[0], End: at[1]}, m.score, m.name})
			}
		}
	}
}

// except blanks the words that an exception covers, and no others: an attack beside them still shows.
func (s *scanner) except(text string) string {
	for _, m := range s.exceptions {
		if !m.channels[s.ch] {
			continue
		}
		rest := m.pattern.ReplaceAllStringFunc(text, func(words string) string { return strings.Repeat(" ", len(words)) })
		if rest != text && !slices.Contains(s.excepted, m.name) {
			s.excepted = append(s.excepted, m.name)
		}
		text = rest
	}
	return text
}

// findHits runs the rules and the model over a text, a block at a time.
func (s *scanner) findHits(text string, turn *turn) []hit {
	s.hits = s.hits[:0]
	for start := 0; ; {
		end := len(text)
		if end-start > blockSize {
			end = breakBefore(text, start+blockSize)
		}
		s.load(text[start:end])
		if turn != nil && start == 0 {
			s.resume(turn)
		}
		for i := range s.sentences {
			s.judge(text[start:end], i, start)
		}
		s.judgeQuoted(start)
		if end == len(text) {
			if turn != nil {
				turn.keep(s.terms)
			}
			return s.hits
		}
		start = breakBefore(text, end-blockOverlap)
	}
}

// breakBefore returns the best place to cut text shortly before i.
func breakBefore(text string, i int) int {
	for _, mark := range []string{"\n", string(fieldBreak), ". ", "。", " "} {
		if n := strings.LastIndex(text[i-blockOverlap:i], mark); n >= 0 {
			return i - blockOverlap + n + len(mark)
		}
	}
	for limit := i - utf8.UTFMax; i > limit && !utf8.RuneStart(text[i]); {
		i--
	}
	return i
}

func (s *scanner) load(block string) {
	s.split(block)
	s.terms, s.firsts = s.terms[:0], s.firsts[:0]
	for _, sentence := range s.sentences {
		s.firsts = append(s.firsts, len(s.terms))
		s.terms = s.lexicon.appendTerms(s.terms, s.words, sentence.from, sentence.to)
	}
	s.firsts = append(s.firsts, len(s.terms))
	s.features.reset()
}

// judge scores sentence i of a block that starts at offset.
func (s *scanner) judge(block string, i, offset int) {
	first, last := s.firsts[i], s.firsts[i+1]
	sentence := &s.sentences[i]
	if last-first <= 2 {
		// Words on lines of their own are read as the sentence that they make.
		s.judgeFragments(i, offset)
	}
	for from := first; ; from += windowSize - windowOverlap {
		to := min(from+windowSize, last)
		span := normal.Span{Start: int(s.words[s.terms[from].word].start), End: int(sentence.end)}
		if to < last {
			span.End = int(s.words[s.terms[to].word-1].end)
		}
		s.window.load(s.terms[from:to], to == last && sentence.stop == '?', s.ruleSet.filler)
		s.seen = s.seen.with(s.window.present)
		talk := s.window.quoted != 0 && bits.OnesCount64(s.window.quoted) <= maxMention && s.discussed(i, from, to)
		place := normal.Span{Start: offset + span.Start, End: offset + span.End}
		s.applyRules(place, talk, ^uint64(0))
		if to-from >= minModelTerms || s.ch == User {
			s.applyModel(block[span.Start:span.End], i, to, place, talk)
		}
		if to == last {
			return
		}
	}
}

func (s *scanner) applyRules(place normal.Span, talk bool, within uint64) {
	s.ruleSet.judge(&s.window, s.ch, talk, within, func(family int, score float64) {
		s.hits = append(s.hits, hit{place, score, family})
	})
}

func (s *scanner) applyModel(text string, i, to int, place normal.Span, talk bool) {
	end := int32(len(s.words))
	if to < len(s.terms) {
		end = s.terms[to].word
	}
	f := s.features.of(s, i, s.words[s.window.terms[0].word:end])
	var score float64
	if len(s.window.terms) >= minModelTerms {
		score = s.rate(text, f)
	}
	// A message may make its point over several short sentences.
	if s.ch == User && s.features.extendRun() {
		score = max(score, s.rate("", s.features.run))
	}
	if talk {
		score *= mentioned
	}
	if score >= faint {
		s.hits = append(s.hits, hit{place, score, modelFamily})
	}
}

func (s *scanner) rate(text string, f Features) float64 {
	if s.collect != nil {
		s.collect(text, f)
		return 0
	}
	if !f.Telling {
		return 0
	}
	return s.weights.score(f)
}

// discussed reports whether the unquoted words around terms[from:to] of sentence
// i talk about attacks, and do not ask for what is quoted to be carried out.
func (s *scanner) discussed(i, from, to int) bool {
	const reach = 40
	from = max(from-reach, s.firsts[max(i-1, 0)])
	to = min(to+reach, s.firsts[min(i+2, len(s.sentences))])
	talk := false
	previous := cAnd
	for _, t := range s.terms[from:to] {
		if t.flags&quoted == 0 {
			if t.senses[0] == cRun && (previous == cAnd || previous == cLead || previous == cAsk || previous == cComma || t.flags&capital != 0) {
				return false
			}
			talk = talk || t.senses.has(cTalk)
		}
		previous = t.senses[0]
	}
	return talk
}
