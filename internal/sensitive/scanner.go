package sensitive

import (
	"github.com/interlock-guard/interlock/internal/normal"
	"github.com/interlock-guard/interlock/internal/peek"
)

// scanner goes through folded text in steps. All that a step knows of the text
// behind it is its [Context]. It looks ahead only through methods that notice the
// end of the text. So the scanner can stop before the first step that more text
// could change, and go on from there with the same result.
type scanner struct {
	finder *Finder
	peek.Text
	Context
	found []Match

	// heedTo is where the skim may go on, and longToken is the last place that [inLongToken] gave.
	heedTo, longToken int
	memory
}

func (f *Finder) scanner(text string) *scanner { return &scanner{finder: f, Text: peek.Text{S: text}} }

// scan returns how far it got, which for the last part of a text is all the way.
func (s *scanner) scan(last bool) int {
	i := s.skim(0, last)
	for i < len(s.S) {
		context, found := s.Context, len(s.found)
		next := s.step(i)
		if s.Starved && !last {
			s.Context, s.found = context, s.found[:found]
			break
		}
		if len(s.found) > found && !s.isKnown() {
			s.blind = append(s.blind, normal.Span{Start: i, End: next})
		}
		i = s.skim(next, last)
	}
	if !last {
		s.recall(i)
	}
	return i
}

// walk takes every step that starts from i up to end.
func (s *scanner) walk(i, end int) {
	for i = s.nextOpener(i); i < end; {
		i = s.nextOpener(s.step(i))
	}
}

func (s *scanner) nextOpener(i int) int {
	for i < len(s.S) && classes[s.S[i]]&opener == 0 {
		i++
	}
	return i
}

// step reads what starts at i and returns where to go on. The matchers that it
// calls return the same, or 0 if they found nothing.
func (s *scanner) step(i int) int {
	next := 0
	switch c := s.S[i]; {
	case classes[c]&wordByte != 0:
		return s.token(i)
	case c >= 0xE0:
		return s.wide(i)
	case c == '+' || c == '(':
		next = s.number(i)
	case c == '-':
		next = s.dashed(i)
	case c == '[':
		next = s.standIn(i)
	case c == '\\':
		// An escaped line break is not the first letter of the next word.
		if e := s.At(i + 1); e == 'n' || e == 'r' || e == 't' {
			next = i + 2
		}
	default:
		s.pause()
	}
	return max(next, i+1)
}

// emit reports a value and returns its end.
func (s *scanner) emit(kind, rule string, start, end int) int {
	if s.found == nil {
		s.found = make([]Match, 0, 1+min(len(s.S)/512, 32))
	}
	s.found = append(s.found, Match{Type: kind, Rule: rule, Start: start, End: end})
	s.pass(wordAge)
	return end
}

// standIn passes over what an earlier redaction wrote. It may be shorter than its
// value, so no cue reaches past it: redacting twice must change nothing more.
func (s *scanner) standIn(i int) int {
	if classes[s.At(i+1)]&upper == 0 {
		return 0
	}
	end := s.span(i+1, letter|digit|underscore, maxStandIn)
	if s.At(end) != ']' || !s.finder.isStandIn(s.S[i+1:end]) {
		return 0
	}
	s.found = append(s.found, Match{Type: standInType, Start: i, End: end + 1})
	if s.recall(i); s.Cue != cueVersion {
		s.Context = Context{}
	}
	return end + 1
}

// span returns the end of the bytes of a class at i, taking at most limit.
func (s *scanner) span(i int, of class, limit int) int {
	text, stop := s.S, i+limit
	for end := min(stop, len(text)); i < end && classes[text[i]]&of != 0; {
		i++
	}
	s.Starved = s.Starved || i >= len(text) && i < stop
	return i
}

// unbounded is the limit of a span that is consumed, so that it is read only once.
const unbounded = 1 << 30
