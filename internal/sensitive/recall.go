package sensitive

import "github.com/interlock-guard/interlock/internal/normal"

// unknown is the context after words that were not read.
var unknown = Context{Cue: cueUnknown, Previous: unknownWord}

func (c Context) isKnown() bool   { return c.Cue != cueUnknown && c.knowsWord() }
func (c Context) knowsWord() bool { return c.Previous != unknownWord }

// memory is what it takes to read the words that the skim passed over.
type memory struct {
	// known is the context at knownAt, the last step that had one.
	known   Context
	knownAt int
	// blind are the steps since then that found a value. No other starts inside them.
	blind []normal.Span
	// recalling is set while the steps only read.
	recalling bool
}

// recall makes the context known for the step at i.
func (s *scanner) recall(i int) {
	if !s.isKnown() {
		s.readBack(i, Context.isKnown)
	}
}

// readToken is [Context.readWords] for the token at text[i:end], whose first word may end a phrase.
func (s *scanner) readToken(i, end int, holds class) (r reading, cut int) {
	token, before := s.S[i:end], s.Context
	if holds&(digit|joiner) == 0 && (holds&upper == 0 || only(token[1:], lower)) {
		r = s.readWord(token)
	} else {
		r, cut = s.readWords(token)
	}
	switch {
	case !r.unsure:
		return r, cut
	case s.recalling:
		s.Cue, s.Age = cueUnknown, 0
		return reading{role: fallback}, 0
	}
	s.Context = before
	s.readBack(i, Context.knowsWord)
	return s.readToken(i, end, holds)
}

// readBack takes the steps before end, from ever further back until that is enough.
func (s *scanner) readBack(end int, enough func(Context) bool) {
	if s.recalling {
		return
	}
	found, starved := len(s.found), s.Starved
	s.recalling = true
	for distance := 4; !enough(s.Context); {
		start := s.stepBefore(end - distance)
		if s.Context = unknown; start == s.knownAt {
			s.Context = s.known
		}
		s.walk(start, end)
		distance = 4 * (end - start)
	}
	s.found, s.Starved, s.recalling = s.found[:found], starved, false
}

// stepBefore returns the start of a step at i or before it, but not before the last known one.
func (s *scanner) stepBefore(i int) int {
	i = s.stepStart(s.knownAt, max(s.knownAt, i))
	for k := len(s.blind) - 1; k >= 0 && s.blind[k].End > i; k-- {
		i = min(i, s.blind[k].Start)
	}
	return i
}
