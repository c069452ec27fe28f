package sensitive

import (
	"strings"

	"github.com/interlock-guard/interlock/internal/peek"
)

// scanner makes one pass over folded text. It never looks back: all that it
// knows of the text behind it is its [Context]. It looks ahead only through
// methods that notice the end of the text. So it can stop before the first step
// that more text could change, and go on from there with the same result.
type scanner struct {
	finder *Finder
	peek.Text
	Context
	found []Match
}

func (f *Finder) scanner(text string) *scanner { return &scanner{finder: f, Text: peek.Text{S: text}} }

// scan returns how far it got, which for the last part of a text is all the way.
func (s *scanner) scan(last bool) int {
	text := s.S
	for i := s.skim(0); i < len(text); i = s.skim(i) {
		if last {
			i = s.step(i)
			continue
		}
		context, found := s.Context, len(s.found)
		next := s.step(i)
		if s.Starved {
			s.Context, s.found = context, s.found[:found]
			return i
		}
		i = next
	}
	return len(text)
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
	if s.Cue != cueVersion {
		s.Context = Context{}
	}
	return end + 1
}

// span returns the end of the bytes of a class at i, taking at most limit.
func (s *scanner) span(i int, of class, limit int) int {
	for stop := i + limit; i < stop && classes[s.At(i)]&of != 0; {
		i++
	}
	return i
}

// unbounded is the limit of a span that is consumed, so that it is read only once.
const unbounded = 1 << 30

// class is a set of kinds of byte.
type class uint16

const (
	lower class = 1 << iota
	upper
	digit
	// accented is the first byte of a two-byte letter: Latin, Greek, Cyrillic, Hebrew or Arabic.
	accented
	underscore
	hyphen
	dot
	// mailMark is what else may join the words of a mailbox's name.
	mailMark
	base64Mark
	hexDigit
	blank
	// closer may stand between a name and its sign.
	closer
	// pauses is the punctuation that ages a cue.
	pauses
	// opener is a byte at which the scanner takes a step.
	opener
	// valueByte may be part of a value that has no quotes around it.
	valueByte

	letter   = lower | upper
	alnum    = letter | digit
	wordByte = alnum | accented
	joiner   = underscore | hyphen | dot | mailMark
	urlSafe  = alnum | underscore | hyphen
)

var classes = func() (table [256]class) {
	for of, members := range map[class]string{
		lower: "abcdefghijklmnopqrstuvwxyz", upper: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", digit: "0123456789",
		underscore: "_", hyphen: "-", dot: ".", mailMark: "+%'", base64Mark: "+/=",
		hexDigit: "0123456789abcdefABCDEF", blank: " \t", closer: `"'\*]`, pauses: ",;.\n", opener: "+(-[\\,;.\n",
	} {
		for _, c := range []byte(members) {
			table[c] |= of
		}
	}
	for c := range table {
		if c >= 0xC3 && c < 0xE0 {
			table[c] |= accented
		}
		if table[c]&wordByte != 0 || c >= 0xE0 {
			table[c] |= opener
		}
		if c > ' ' && c < 0xE0 && !strings.ContainsRune("\"'`<\\", rune(c)) {
			table[c] |= valueByte
		}
	}
	return table
}()

// classOf returns the kinds of byte that text holds.
func classOf(text string) (all class) {
	for i := range len(text) {
		all |= classes[text[i]]
	}
	return all
}

// count returns how many bytes of text are of a class.
func count(text string, of class) (n int) {
	for i := range len(text) {
		if classes[text[i]]&of != 0 {
			n++
		}
	}
	return n
}

// only reports whether every byte of text is of a class.
func only(text string, of class) bool {
	for i := range len(text) {
		if classes[text[i]]&of == 0 {
			return false
		}
	}
	return true
}
