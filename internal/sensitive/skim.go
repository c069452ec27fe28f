package sensitive

import (
	"strings"

	"github.com/interlock-guard/interlock/internal/lanes"
)

// How far past the start of a word the skim reads: of a short one, and of any.
const (
	skimReach = 12
	longReach = skimReach + lanes.Size
)

// skim passes over what needs no step: space, punctuation, and the names, words
// and Chinese characters that say nothing. That is most of any text, so this is
// the one place written for speed. It leaves the context as the steps would,
// which the test that a stream equals the whole holds it to.
func (s *scanner) skim(i int) int {
	text, age := s.S, 0
	if s.Cue.namesDocument() || len(s.finder.wideFields) > 0 {
		for i < len(text) && classes[text[i]]&opener == 0 {
			i++
		}
		return i
	}
	// From this age on, the context is empty.
	calm := 0
	if s.Cue != noCue {
		calm = inReach + 1 - int(s.Age)
	} else if s.Previous != 0 {
		calm = 1
	}
	heeded := anyOpening
	for i < len(text) {
		if age > calm {
			heeded = anyOpening &^ opensPause
		}
		for i+1 < len(text) && opens[text[i]]&follows[text[i+1]]&heeded == 0 {
			i++
		}
		if i+skimReach > len(text) {
			for i < len(text) && classes[text[i]]&opener == 0 {
				i++
			}
			break
		}
		end, older := 0, wordAge
		switch c := text[i]; {
		case classes[c]&letter != 0:
			end = s.plainTokenEnd(i, age >= calm)
		case c >= 0xE0 && age >= calm:
			end, older = plainWideEnd(text, i), 1
		case c >= 0xE0 && isWide(lanes.At(text, i)) && !widePhrases.starts.has(text[i:]):
			end, older = i+3, 1
		case classes[c]&digit != 0:
			end = shortNumberEnd(text, i)
		case classes[c]&pauses != 0:
			end, older = i+1, 1
		}
		if end <= i {
			break
		}
		i, age = end, age+older
	}
	if age > 0 {
		s.pass(uint8(min(age, inReach+1)))
	}
	return i
}

// An opening is what a byte may start, which the byte after it can rule out.
type opening uint8

const (
	opensStep opening = 1 << iota
	opensPause
	opensNumber
	opensOption
	opensStandIn
	anyOpening = opensStandIn<<1 - 1
)

// opens gives what a byte may start, and follows what it may be the second byte of.
var opens, follows = func() (opens, follows [256]opening) {
	for c, of := range classes {
		follows[c] = opensStep | opensPause
		switch {
		case of&pauses != 0:
			opens[c] = opensPause
		case of&opener != 0:
			opens[c] = opensStep
		}
		switch {
		case of&digit != 0, c == '+', c == '(':
			follows[c] |= opensNumber
		case c == '-', c == 'u':
			follows[c] |= opensOption
		case of&upper != 0:
			follows[c] |= opensStandIn
		}
	}
	opens['('], opens['+'], opens['-'], opens['['] = opensNumber, opensNumber, opensOption, opensStandIn
	return opens, follows
}()

// isWide reports whether the first three bytes surely are one character.
func isWide(b lanes.Bytes) bool { return wideLeads[byte(b)] && b&0xC0C000 == 0x808000 }

var wideLeads = func() (table [256]bool) {
	for c := range table {
		table[c] = c >= 0xE1 && c <= 0xEC || c == 0xEF
	}
	return table
}()

// plainWideEnd returns the end of the characters at i that leave an empty context
// empty: they start no plate, and no phrase of two characters or more.
func plainWideEnd(text string, i int) int {
	start, pairs := i, &widePhrases.pairs
	for ; i+skimReach <= len(text); i += 3 {
		if b := lanes.At(text, i); !isWide(b) || pairs.has(b, widePair) {
			break
		}
	}
	if i > start && classes[text[i]]&upper != 0 && widePhrases.starts.has(text[i-3:]) {
		return i - 3
	}
	return i
}

// shortNumberEnd returns the end of the digits at i if they are too few to be a value and nothing joins them, or 0.
func shortNumberEnd(text string, i int) int {
	end := i + 1
	for end-i < minDigits-1 && classes[text[end]]&digit != 0 {
		end++
	}
	if c := text[end]; c >= 0xE0 || c == ',' || c == ')' || c == ']' || c == '"' || c == '\n' || c == ';' || c == '}' {
		return end
	}
	// In a time of day, the colons end too soon for an IPv6 address.
	if text[end] == ':' && end-i == 2 && classes[text[end+1]]&digit != 0 && (!inIPv6(text[i+len("00:00")]) || !inIPv6(text[i+len("00:00:00")])) {
		return end
	}
	return 0
}

// plainTokenEnd returns the end of the token at i, or 0 if it needs a step. While
// a cue holds, only a lone word is plain, and only one outside the vocabulary.
func (s *scanner) plainTokenEnd(i int, calm bool) int {
	text, heeded := s.S, &vocabularyWords
	if calm {
		heeded = &startingWords
	}
	mayBeKey := false
	for end := i; end+skimReach <= len(text) && end-i < maxToken/2; {
		size := 1 + smallLetters(text, end+1)
		if size > lanes.Size || classes[text[end]]&classes[text[end+1]]&upper != 0 {
			if end+longReach > len(text) {
				return 0
			}
			if size == 1 {
				size = capitalsEnd(text[:end+longReach], end) - end
			} else {
				size += smallLetters(text, end+size)
			}
		}
		if size > longestWord || heeded.has(lanes.At(text, end), size) {
			return 0
		}
		end += size
		if calm && classes[text[end]]&digit != 0 && end-i > len("DE") {
			end++ // as in utf8, and too far in for an IBAN
		}
		a, b := text[end], text[end+1]
		switch of := classes[a]; {
		case of&(wordByte|joiner) == 0 || a == '.' && classes[b]&(wordByte|joiner) == 0:
			if a == '@' || (end-i >= shortestKey || of&(base64Mark|dot) != 0) && (mayBeKey || mayStartKey(text[i:])) {
				return 0
			}
			if a == ' ' && classes[b]&letter != 0 || of&(closer|blank) == 0 && a != ':' && a != '=' && a != '>' && a != '.' {
				return end
			}
			// A sign may follow, or the token may be part of an IPv6 address, a URL or a bot's token.
			if !calm || a == ':' && classes[b]&blank == 0 && b != '\n' || gluedCue(text[i:end]) != noCue || s.finder.Field(text[i:end]) != "" {
				return 0
			}
			return end
		case !calm:
			return 0
		case of&letter != 0:
		case of&(dot|underscore|hyphen) != 0 && classes[b]&letter != 0:
			end++
			mayBeKey = mayBeKey || mayStartKey(text[end:])
		default:
			return 0
		}
	}
	return 0
}

// mayStartKey reports whether text, which may be cut short, starts with the prefix of a key.
func mayStartKey(text string) bool {
	for _, p := range keyPrefixes[prefixSlot(text)] {
		if strings.HasPrefix(text, p.text[:min(len(p.text), len(text))]) {
			return true
		}
	}
	return false
}

// smallLetters counts the letters a to z at i, up to eight.
func smallLetters(text string, i int) int { return lanes.At(text, i).Within('a', 'z').Not().First() }

// wordFilter holds words by a hash of their first eight bytes, in any case. It may hold a few more.
type wordFilter [1 << 10]uint64

func (f *wordFilter) add(word string) {
	slot := filterSlot(lanes.At(word+strings.Repeat(" ", lanes.Size), 0), len(word))
	f[slot/64] |= 1 << (slot % 64)
}

// has looks for the word of a size that starts with b.
func (f *wordFilter) has(b lanes.Bytes, size int) bool {
	slot := filterSlot(b, size)
	return f[slot/64]>>(slot%64)&1 != 0
}

func filterSlot(b lanes.Bytes, size int) uint64 {
	const lowerCase = 0x2020202020202020
	return uint64(b|lowerCase) << (8 * (8 - min(size, 8)) & 63) * 0x9E3779B97F4A7C15 >> 48
}

// startingWords can change an empty context; vocabularyWords can change any.
var vocabularyWords, startingWords = func() (all, starting wordFilter) {
	for _, w := range words {
		if w == nil {
			continue
		}
		all.add(w.text)
		if w.id != 0 || w.role == telling || w.role == fallback {
			starting.add(w.text)
		}
	}
	return all, starting
}()
