package sensitive

import (
	"encoding/binary"
	"math/bits"
)

// skim passes over what needs no step: space, punctuation, and the words and
// Chinese characters that say nothing. That is most of any text, so it is the one
// place written for speed. It leaves the context as the steps would.
func (s *scanner) skim(i int) int {
	const reach = 18 // how far a plain word is looked at
	text, age := s.S, 0
	quiet := len(s.finder.fields) == 0 && !s.Cue.namesDocument()
skimming:
	for i < len(text) {
		switch of := classes[text[i]]; {
		case of&opener == 0:
			i++
		case !quiet || i+reach > len(text):
			break skimming
		case of&letter != 0:
			size := 1 + smallLetters(text[i+1:])
			if size == 9 {
				size += smallLetters(text[i+9:])
			}
			end := i + size
			if size == 17 || !endsPlainWord(text[end], text[end+1]) || words[slotOf(text[i:end])] != nil {
				break skimming
			}
			i, age = end+1, age+wordAge
			if text[end] != ' ' {
				i--
			}
		case text[i] >= 0xE1 && text[i] <= 0xEC && text[i+1]&0xC0 == 0x80 && text[i+2]&0xC0 == 0x80:
			if widePhrases.has(rune(text[i]&0x0F)<<12 | rune(text[i+1]&0x3F)<<6 | rune(text[i+2]&0x3F)) {
				break skimming
			}
			i, age = i+3, age+1
		case text[i] == ',' || text[i] == '.' || text[i] == '\n':
			i, age = i+1, age+1
		default:
			break skimming
		}
	}
	if age > 0 {
		s.pass(uint8(min(age, inReach+1)))
	}
	return i
}

// endsPlainWord reports whether the two bytes after a word show that it is no
// part of a token, an address or an assignment.
func endsPlainWord(a, b byte) bool {
	switch a {
	}
	return a == ',' || a == '(' || a == ')' || a == '\n' || a == '/' || a == ';'
}

// smallLetters counts the letters a to z at the start of text, up to eight, without a branch.
func smallLetters(text string) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	w := binary.LittleEndian.Uint64([]byte(text[:8]))
	low := w &^ tops
	small := (low + (0x80-'a')*ones) &^ (low + (0x7F-'z')*ones) &^ w
	return bits.TrailingZeros64(^small&tops) / 8
}
