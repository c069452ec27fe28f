package sensitive

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// wide reads a character of three or four bytes, as Chinese is written.
func (s *scanner) wide(i int) int {
	if size := wideSize(s.S[i:]); size != 3 || !widePhrases.starts.has(s.S[i:]) && len(s.finder.wideFields) == 0 {
		s.pass(1)
		return i + size
	}
	for _, f := range s.finder.wideFields {
		if s.Has(i, f.name) {
			if next := s.assignment(i+len(f.name), field{kind: f.kind}); next > 0 {
				s.pass(inReach + 1)
				return next
			}
		}
	}
	if next := s.chinesePlate(i); next > 0 {
		return next
	}
	for _, p := range widePhrases.phrases[phraseSlot(s.S[i:])] {
		if s.Has(i, p.text) {
			end := i + len(p.text)
			return max(end, s.afterName(i, end, s.read(p.meaning)))
		}
	}
	s.pass(1)
	return i + 3
}

// wideSize returns the size of the character that text starts with. It spares Chinese the decoder.
func wideSize(text string) int {
	if len(text) >= 3 && text[0] >= 0xE1 && text[0] <= 0xEC && classes[text[1]]&classes[text[2]]&trailing != 0 {
		return 3
	}
	_, size := utf8.DecodeRuneInString(text)
	return size
}

// phrase is an entry of the vocabulary in a script that has no spaces.
type phrase struct {
	text string
	meaning
}

// wideSet holds characters of three bytes.
type wideSet [1 << 10]uint64

// wideSlot gives the character that text, of three bytes or more, starts with.
func wideSlot(text string) uint16 {
	return uint16(text[0])<<12 | uint16(text[1]&0x3F)<<6 | uint16(text[2]&0x3F)
}

func (w *wideSet) add(text string) { w[wideSlot(text)/64] |= 1 << (wideSlot(text) % 64) }

func (w *wideSet) has(text string) bool {
	slot := wideSlot(text)
	return w[slot/64]>>(slot%64)&1 != 0
}

// phraseIndex finds phrases, longest first, by their first character.
type phraseIndex struct {
	// starts holds the first characters of phrases and plates, and inner all but the last of phrases.
	starts, inner wideSet
	phrases       [256][]phrase
}

func phraseSlot(text string) uint8 { return uint8(wideSlot(text)) }

var widePhrases = func() *phraseIndex {
	index := new(phraseIndex)
	for m, list := range vocabulary {
		for text := range strings.FieldsSeq(list) {
			if _, size := utf8.DecodeRuneInString(text); text[0] >= 0xE0 {
				index.phrases[phraseSlot(text)] = append(index.phrases[phraseSlot(text)], phrase{text, m})
				index.starts.add(text)
				for i := range text[:len(text)-size] {
					index.inner.add(text[i:])
				}
			}
		}
	}
	for _, phrases := range index.phrases {
		slices.SortFunc(phrases, func(a, b phrase) int { return cmp.Compare(len(b.text), len(a.text)) })
	}
	for i := range provinces {
		index.starts.add(provinces[i:])
	}
	return index
}()
