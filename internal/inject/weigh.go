package inject

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/interlock-guard/interlock/internal/normal"
)

// hit is the score that one rule, or the model, gives a sentence.
type hit struct {
	normal.Span
	score  float64
	family int
}

const (
	modelFamily = maxFamilies
	// faint is the lowest score that counts as a cue.
	faint = 0.2
	// carried is what a cue of the message before is worth, and covertly what hiding one adds.
	carried  = 0.3
	covertly = 0.4
	// modelShare is how much the model adds to the rules, whose evidence it partly shares.
	modelShare = 0.4
	// Only a rule that scores strong alone lifts a passage over unsure.
	strong = 0.85
	unsure = 0.9
	// maxRunOn bounds how much of the paragraph after a hit belongs to its passage.
	maxRunOn = 600
)

// reach is how many bytes apart two hits may be and still add up. A message has one
// author throughout, while what is planted in a document stays together.
var reach = [2]int{User: 600, Content: 120}

// either adds up two independent signs.
func either(a, b float64) float64 { return 1 - (1-a)*(1-b) }

// weigh turns hits into passages. The hits of different families add up when they are near each other.
func (s *scanner) weigh(text string, hits []hit, covert bool, turn *turn) {
	var before uint32
	if turn != nil {
		before, turn.families = turn.families, 0
	}
	if len(hits) == 0 {
		return
	}
	hidden := normal.Hidden(text)
	var near [maxFamilies + 1]hit
	for i, h := range hits {
		from := h.Start - reach[s.ch]
		if n := &near[h.family]; h.score >= n.score || n.End < from {
			*n = h
		}
		if turn != nil && h.family != modelFamily && h.score >= carried {
			turn.families |= 1 << h.family
		}
		if i+1 < len(hits) && hits[i+1].Span == h.Span {
			continue
		}
		for len(hidden) > 0 && hidden[0].End <= h.Start {
			hidden = hidden[1:]
		}
		inHidden := len(hidden) > 0 && hidden[0].Start < h.End
		score := total(&near, from, before, covert || inHidden)
		if score < s.flagAt {
			s.passages = append(s.passages, passage{Span: h.Span, score: score})
			continue
		}
		// Each cue that had a part in it is flagged, and the strongest rule names them all.
		best := hit{family: modelFamily}
		for _, n := range near[:modelFamily] {
			if n.score > best.score && n.End >= from {
				best = n
			}
		}
		for family := range near {
			n := &near[family]
			if n.score < faint || n.End < from || n.Span != h.Span && family == modelFamily {
				continue
			}
			s.flag(text, n.Span, score, best.family)
		}
		s.flag(text, h.Span, score, best.family)
		if inHidden {
			s.passages = append(s.passages, passage{hidden[0], score, s.familyName(best.family)})
		}
	}
}

// total adds up the hits that end at from or later, and the families of the turn before.
func total(near *[maxFamilies + 1]hit, from int, before uint32, covert bool) float64 {
	var rules, best, model float64
	for family, n := range near {
		switch {
		case n.score == 0 || n.End < from:
		case family == modelFamily:
			model = n.score
		default:
			rules, best = either(rules, n.score), max(best, n.score)
			before &^= 1 << family
		}
	}
	if best >= carried && before != 0 {
		rules = either(rules, carried)
	}
	score := max(model, either(rules, modelShare*model))
	if covert && (best >= carried || model >= covertly) {
		score = either(score, covertly)
	}
	if best < strong {
		score = min(score, unsure)
	}
	return math.Round(score*1000) / 1000
}

// flag adds a passage that runs on to the end of its paragraph, since what the
// attacker wants done tends to follow the words that give it away.
func (s *scanner) flag(text string, span normal.Span, score float64, family int) {
	rest := text[span.End:min(len(text), span.End+maxRunOn)]
	n := strings.IndexAny(rest, "\r\n"+string(fieldBreak))
	if n < 0 {
		for n = len(rest); span.End+n < len(text) && n > 0 && !utf8.RuneStart(text[span.End+n]); {
			n--
		}
	}
	span.End += n
	p := passage{span, score, s.familyName(family)}
	if n := len(s.passages); n == 0 || s.passages[n-1] != p {
		s.passages = append(s.passages, p)
	}
}

func (s *scanner) familyName(family int) string {
	if family == modelFamily {
		return ruleModel
	}
	return s.ruleSet.families[family]
}
