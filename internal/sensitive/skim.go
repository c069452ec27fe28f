package sensitive

import (
	"encoding/binary"
	"math/bits"
)

// skimReach is how far past the start of a word the skim reads.
const skimReach = 20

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
skimming:
	for i < len(text) {
		c := text[i]
		of := classes[c]
		if of&opener == 0 {
			i++
			continue
		}
		if i+skimReach > len(text) {
			break
		}
		if of&letter != 0 {
			end := s.plainTokenEnd(i, age >= calm)
			if end == 0 {
				break
			}
			i, age = end, age+wordAge
			continue
		}
		next := text[i+1]
		switch {
		case c >= 0xE0:
			start := i
			for ; i+skimReach <= len(text) && isWide(text[i:]); i, age = i+3, age+1 {
				if widePhrases.starts.has(text[i:]) && (age < calm || widePhrases.mayGoOn(text[i+3:])) {
					break skimming
				}
			}
			if i == start {
				break skimming
			}
		case of&digit != 0:
			end := shortNumberEnd(text, i)
			if end == 0 {
				break skimming
			}
			i, age = end, age+wordAge
		case of&pauses != 0:
			i, age = i+1, age+1
		case opensNothing(c, next):
			i++
		default:
			break skimming
		}
	}
	if age > 0 {
		s.pass(uint8(min(age, inReach+1)))
	}
	return i
}

// isWide reports whether text starts with three bytes that surely are one character.
func isWide(text string) bool {
	return (text[0]-0xE1 <= 0xEC-0xE1 || text[0] == 0xEF) && text[1]&0xC0 == 0x80 && text[2]&0xC0 == 0x80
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
	return 0
}

// opensNothing reports whether a mark, with the byte after it, starts no value, option or stand-in.
func opensNothing(c, next byte) bool {
	switch c {
	case '(', '+':
		return classes[next]&digit == 0 && next != '+' && next != '('
	case '-':
		return next != '-' && next != 'u'
	}
	return c == '[' && classes[next]&upper == 0
}

// plainTokenEnd returns the end of the token at i, or 0 if it needs a step. While
// a cue holds, only a lone word is plain, and only one outside the vocabulary.
func (s *scanner) plainTokenEnd(i int, calm bool) int {
	text, heeded := s.S, &vocabularyWords
	if calm {
		heeded = &startingWords
	}
	mayBeKey := keyPrefixes[prefixSlot(text[i:])] != nil
	for end := i; end+skimReach <= len(text) && end-i < maxToken/2; {
		word := end
		size := 1 + smallLetters(text[word+1:])
		if size == 9 {
			size += smallLetters(text[word+9:])
		}
		if heeded.has(text[word:], size) {
			return 0
		}
		end += size
		a, b := text[end], text[end+1]
		switch of := classes[a]; {
		case of&(wordByte|joiner) == 0 || a == '.' && classes[b]&(wordByte|joiner) == 0:
			if a == '@' || mayBeKey && (end-i >= shortestKey || of&(base64Mark|dot) != 0) {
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
		case of&upper != 0 && classes[text[end-1]]&lower != 0:
		case of&(dot|underscore|hyphen) != 0 && classes[b]&letter != 0:
			end++
			mayBeKey = mayBeKey || keyPrefixes[prefixSlot(text[end:])] != nil
		default:
			return 0
		}
	}
	return 0
}

const ones, tops = 0x0101010101010101, 0x8080808080808080

// smallLetters counts the letters a to z at the start of text, up to eight, without a branch.
func smallLetters(text string) int {
	w := binary.LittleEndian.Uint64([]byte(text[:8]))
	low := w &^ tops
	small := (low + (0x80-'a')*ones) &^ (low + (0x7F-'z')*ones) &^ w
	return bits.TrailingZeros64(^small&tops) / 8
}

// wordFilter holds words by a hash of their first eight letters. It may hold a few more.
type wordFilter [1 << 10]uint64

// has looks for text[:size]. The text has eight bytes or more.
func (f *wordFilter) has(text string, size int) bool {
	slot := filterSlot(text, size)
	return f[slot/64]>>(slot%64)&1 != 0
}

func filterSlot(text string, size int) uint64 {
	w := binary.LittleEndian.Uint64([]byte(text[:8])) | 0x20*ones
	return w << (8 * (8 - min(size, 8)) & 63) * 0x9E3779B97F4A7C15 >> 48
}

// startingWords can change an empty context; vocabularyWords can change any.
var vocabularyWords, startingWords = func() (all, starting wordFilter) {
	for _, w := range words {
		if w == nil {
			continue
		}
		slot := filterSlot(w.text+"        ", len(w.text))
		all[slot/64] |= 1 << (slot % 64)
		if w.id != 0 || w.role == telling || w.role == fallback {
			starting[slot/64] |= 1 << (slot % 64)
		}
	}
	return all, starting
}()
