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
	const aFewWords = 24
	if !s.isKnown() {
		s.readBack(i, aFewWords, Context.isKnown)
	}
}

// recallWord is like recall for the word before alone.
func (s *scanner) recallWord(i int) {
	const aMark = 2
	s.readBack(i, aMark, Context.knowsWord)
}

// readBack takes the steps before end, from ever further back until that is enough.
func (s *scanner) readBack(end, distance int, enough func(Context) bool) {
	if s.recalling {
		return
	}
	found, starved := len(s.found), s.Starved
	for s.recalling = true; ; {
		start := s.stepBefore(end - distance)
		if s.Context = unknown; start == s.knownAt {
			s.Context = s.known
		}
		for i := s.nextOpener(start); i < end; i = s.nextOpener(i) {
			// The first word may end a phrase, and so mean anything.
			first := !s.knowsWord()
			if i = s.step(i); first {
				s.Cue, s.Age = cueUnknown, 0
			}
		}
		if distance = 3 * (end - start); enough(s.Context) {
			break
		}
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
