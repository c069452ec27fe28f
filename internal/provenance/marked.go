package provenance

import (
	"iter"
	"strings"
)

// marked yields the stretches of text between spaces that hold more than ASCII
// letters, each with the space after it. No token reaches across a space, so
// they have all the links, addresses and ids, and little of the prose.
func marked(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := 0; i < len(text); i++ {
			if unmarked[text[i]] {
				continue
			}
			start, end := strings.LastIndexByte(text[:i], ' ')+1, len(text)
			if n := strings.IndexByte(text[i:], ' '); n >= 0 {
				end = i + n + 1
			}
			if !yield(text[start:end]) {
				return
			}
			i = end - 1
		}
	}
}

var unmarked = func() (table [256]bool) {
	for c := range table {
		table[c] = c == ' ' || isSmall(byte(c)|0x20)
	}
	return table
}()

// markedTokens yields every link, address and id, and some of the plain words.
// A token's start counts from its stretch.
func markedTokens(text string) iter.Seq[token] {
	return func(yield func(token) bool) {
		for stretch := range marked(text) {
			for tok := range tokens(stretch) {
				if tok.kind != character && !yield(tok) {
					return
				}
			}
		}
	}
}
