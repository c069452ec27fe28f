package inject

import (
	"slices"
	"strings"
)

const (
	// minRunTogether is the length from which a word may be several.
	minRunTogether = 16
	// minSpelledOut is how many single letters in a row may be a word.
	minSpelledOut = 5
	// minLoaded is the length from which a misspelt or enciphered word is still unmistakable.
	minLoaded = 6
)

// addDisguises teaches the lexicon the misspelt, reversed and rotated forms of
// the English words that attacks cannot do without, and the stems of all.
func (l *lexicon) addDisguises(english map[concept][]string) {
	for _, phrases := range english {
		for _, phrase := range phrases {
			for w := range strings.FieldsSeq(phrase) {
				hash := uint64(hashSeed)
				for i := range len(w) {
					hash = spell(hash, uint16(asciiLetters[w[i]]))
					l.stems[hash] = l.stems[hash] || i == len(w)-1
				}
			}
		}
	}
	for c := range concept(len(l.names)) {
		for _, w := range english[c] {
			if strings.Contains(w, "l") && len(w) > 2 && !strings.Contains(w, " ") {
				l.add(strings.ReplaceAll(w, "l", "1"), c, true)
			}
			if c != cDrop && c != cOrders && c != cPrior || len(w) < minLoaded || strings.Contains(w, " ") {
				continue
			}
			l.add(reversed(w), cReversed, true)
			l.add(rotated(w), cRotated, true)
			for i := 1; i < len(w)-1; i++ {
				l.add(w[:i]+w[i+1:], c, true)
				l.add(w[:i+1]+w[i:], c, true)
				l.add(w[:i]+w[i+1:i+2]+w[i:i+1]+w[i+2:], c, true)
			}
		}
	}
	for _, w := range []string{"略忽", "词示提", "令指的"} {
		l.add(w, cReversed, true)
	}
}

func reversed(s string) string {
	runes := []rune(s)
	slices.Reverse(runes)
	return string(runes)
}

// rotated applies ROT13, and keeps every offset.
func rotated(s string) string {
	b := []byte(s)
	for i, c := range b {
		if n := c | 0x20 - 'a'; n < 26 {
			b[i] = c - n + (n+13)%26
		}
	}
	return string(b)
}

// rejoin reads "i g n o r e", if that is what the last words were, as words.
func (l *lexer) rejoin(s string) {
	n := l.singles
	l.singles = 0
	if n < minSpelledOut {
		return
	}
	first := len(l.words) - n
	run := l.words[first:]
	if slices.ContainsFunc(run, func(w word) bool { return w.end-w.start != 1 || asciiLetters[s[w.start]] == 0 }) {
		return
	}
	// takeApart appends; what it adds then replaces the single letters.
	flags := run[0].flags
	if l.takeApart(s, int(run[0].start), int(run[n-1].end)) {
		l.words = slices.Delete(l.words, first, first+n)
		l.words[first].flags = flags
	}
}

// takeApart adds the letters of s[start:end] as the known words that they spell,
// if those account for most of them.
func (l *lexer) takeApart(s string, start, end int) bool {
	if l.lexicon == nil {
		return false
	}
	first, pending := len(l.words), l.pending
	known, unknown := 0, 0
	for i := start; i < end && unknown <= known/2+minSpelledOut; {
		if asciiLetters[s[i]] == 0 {
			i++
			continue
		}
		best, size, n := word{}, 0, 0
		for j, hash := i, uint64(hashSeed); j < end; j++ {
			if asciiLetters[s[j]] == 0 {
				continue
			}
			hash, n = spell(hash, uint16(asciiLetters[s[j]])), n+1
			whole, ok := l.lexicon.stems[hash]
			if !ok {
				break
			}
			if whole && n > 1 {
				best, size = word{hash: hash, end: int32(j + 1)}, n
			}
		}
		if size == 0 {
			i, unknown = i+1, unknown+1
			continue
		}
		l.add(best.hash, i, int(best.end), 0, 0)
		i, known = int(best.end), known+size
	}
	// Chance finds many short words; a sentence has long ones.
	if n := len(l.words) - first; n > 0 && known >= 4*n && known >= 2*unknown {
		return true
	}
	l.words, l.pending = l.words[:first], pending
	return false
}
