package sensitive

import "strings"

// word is an entry of the vocabulary in an alphabet.
type word struct {
	text string
	// id is set if a phrase starts with this word.
	id uint16
	meaning
	// phrases are those that end in this word.
	phrases []wordPair
}

type wordPair struct {
	first uint16
	cue   cue
}

const (
	wordSlots   = 1 << 12
	longestWord = 16
)

// words is a hash table with open addressing. It is looked up for every word of
// every text, where a map would need a copy in lower case.
var words = func() (table *[wordSlots]*word) {
	table = new([wordSlots]*word)
	entry := func(text string) *word {
		slot := slotOf(text)
		for table[slot] != nil && table[slot].text != text {
			slot = (slot + 1) % wordSlots
		}
		if table[slot] == nil {
			table[slot] = &word{text: text}
		}
		return table[slot]
	}
	for m, list := range vocabulary {
		for text := range strings.FieldsSeq(list) {
			if first, second, isPhrase := strings.Cut(text, "+"); isPhrase {
				// A stream may go on at another replica, so an id depends on the word alone.
				entry(first).id = idOf(first)
				w := entry(second)
				w.phrases = append(w.phrases, wordPair{idOf(first), m.cue})
			} else if text[0] < 0xE0 {
				entry(text).meaning = m
			}
		}
	}
	return table
}()

func slotOf(text string) uint32 {
	n := len(text)
	mixed := uint32(text[0]|0x20) | uint32(text[n/2]|0x20)<<8 | uint32(text[n-1]|0x20)<<16 | uint32(n)<<24
	return mixed * 0x9E3779B1 >> 20
}

// unknownWord is below the id of any word.
const unknownWord = 1

func idOf(text string) (id uint16) {
	for _, c := range []byte(text) {
		id = id*251 + uint16(c)
	}
	return id
}

func lookUp(text string) *word {
	if len(text) > longestWord {
		return nil
	}
	for slot := slotOf(text); words[slot] != nil; slot = (slot + 1) % wordSlots {
		if w := words[slot]; len(w.text) == len(text) && (w.text == text || strings.EqualFold(w.text, text)) {
			return w
		}
	}
	return nil
}
