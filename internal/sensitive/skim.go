package sensitive

import "github.com/interlock-guard/interlock/internal/sieve"

// skim returns where the next step starts that could find a value or set an urgent
// cue, which in ordinary text few do. If it passes over others, the context
// becomes unknown, and stays so unless a step has to [scanner.recall] it.
func (s *scanner) skim(i int, last bool) int {
	if i = s.nextOpener(i); s.isKnown() {
		s.known, s.knownAt, s.blind = s.Context, i, s.blind[:0]
	}
	if i < s.heedTo || s.Cue.isUrgent() || s.Previous > unknownWord || len(s.finder.wideFields) > 0 {
		return i
	}
	// The end of a piece is read in any case, for the context of the next.
	const lastWords = 96
	if !last && len(s.S)-i < lastWords {
		return i
	}
	sign := s.nextSign(i)
	if !last {
		sign = min(sign, len(s.S)-sieve.Reach) // one past here may be cut off
	} else if sign == len(s.S) {
		return sign
	}
	s.heedTo = sign + 1
	start := s.nextOpener(s.stepStart(i, sign))
	if start > i {
		s.Context = unknown
	}
	return start
}

// nextSign returns the next place that calls for a step.
func (s *scanner) nextSign(i int) int {
	// The steps cut a long token anywhere, and may so start a value that has no sign.
	if s.longToken <= i {
		s.longToken = inLongToken(s.S, i)
	}
	signs, text := s.finder.signs(), s.S[:min(s.longToken+sieve.Reach, len(s.S))]
	at := signs.Next(text, i)
	for at < s.longToken && isDay(s.S[at:]) {
		at = signs.Next(text, at+len("2024-05-"))
	}
	return min(at, s.longToken)
}

// isDay knows a text that starts like 2024-05-17, the commonest of the figures that are no value.
func isDay(day string) bool {
	if len(day) < len("2024-05-17T") || day[4] != '-' || day[7] != '-' || classes[day[10]]&digit != 0 {
		return false
	}
	of := common(day, 0) & classes[day[5]] & classes[day[6]] & classes[day[8]] & classes[day[9]]
	return of&digit != 0 && isDate(decimal(day[:4]), decimal(day[5:7]), decimal(day[8:10]))
}

// inLongToken returns a place after i in the first token of maxToken bytes or more,
// or in a shorter one before it. If there is none, it returns the length of text.
func inLongToken(text string, i int) int {
	const block = maxToken / 2
	for ; i+block <= len(text); i += block {
		b := text[i : i+block]
		if common(b, 0)&common(b, 4)&common(b, 8)&common(b, 12)&tokenByte != 0 && only(b, tokenByte) {
			return i + block - 1
		}
	}
	return len(text)
}

// stepStart goes back from i to where a step surely starts, as one does at from.
func (s *scanner) stepStart(from, i int) int {
	for ; i > from; i-- {
		c := s.S[i-1]
		if classes[c]&tokenByte == 0 && c != '\\' && c < 0xE0 {
			break
		}
		if i-3 >= from && s.S[i-3] >= 0xE0 && wideSize(s.S[i-3:]) == 3 && !widePhrases.inner.has(s.S[i-3:]) {
			break
		}
	}
	return i
}
