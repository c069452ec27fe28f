package provenance

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/interlock-guard/interlock/internal/normal"
)

// phraseWords is how many words in a row make a copy (rule 7).
const phraseWords = 4

// Untrusted records text that an outsider may have written: a context item or
// another agent's words. Source names it in later holds, as in "document kb-7";
// it is stored as it is, so it must hold no content.
func (t Tracker) Untrusted(source, text string) Delta {
	b := &batch{state: t.State}
	t.addSeen(b, text)
	t.addPrivateIn(b, "", text)
	return b.delta(source)
}

// Results printed by a program spell line breaks out.
var spelledBreaks = strings.NewReplacer(`\n`, " ", `\t`, " ", `\r`, " ")

// addSeen records the text's phrases, and the tokens that might become targets.
// A model reads what is disguised or encoded, so that counts too.
func (t Tracker) addSeen(b *batch, text string) {
	if strings.Contains(text, `\`) {
		text = spelledBreaks.Replace(text)
	}
	b.expect(seen, text)
	for view := range readings(text) {
		var w window
		for tok := range tokens(view) {
			if b.lost[seen] {
				return
			}
			value := tok.value()
			if mightBeTarget(tok) {
				b.add(seen, t.short(valueSpace, value))
			}
			if w.push(value) {
				b.add(seen, t.short(phraseSpace, w.words[:]...))
			}
		}
	}
}

// readings yields text as it stands, as it reads, and what is encoded in it: in
// the given encodings, or in any.
func readings(text string, encodings ...normal.Encoding) iter.Seq[string] {
	return func(yield func(string) bool) {
		folded := normal.Fold(text)
		if !yield(text) || folded.Text != text && !yield(folded.Text) {
			return
		}
		for _, layer := range normal.Layers(text, folded) {
			if (len(encodings) == 0 || slices.Contains(encodings, layer.Encoding)) && !yield(layer.Text) {
				return
			}
		}
	}
}

// mightBeTarget leaves out plain words in lower case, to keep deltas small.
func mightBeTarget(tok token) bool {
	return !tok.small && tok.kind != character && strings.ContainsFunc(tok.text, func(r rune) bool { return !unicode.IsLower(r) })
}

// A window holds the last few words of a text.
type window struct {
	words [phraseWords]string
	n     int
}

// push reports whether the window is full.
func (w *window) push(word string) bool {
	w.words[0], w.words[1], w.words[2], w.words[3] = w.words[1], w.words[2], w.words[3], word
	w.n++
	return w.n >= phraseWords
}

// seenIn returns the untrusted source that first had value.
func (t Tracker) seenIn(value string) (source string, ok bool) {
	if source, ok := t.table(seen).find(t.short(valueSpace, canonical(value))); ok {
		return source, true
	}
	if source, ok := t.phrasesIn(value); ok {
		return source, true
	}
	for tok := range tokens(value) {
		found, has := t.table(seen).find(t.short(valueSpace, tok.value()))
		if !has || ok && found != source {
			return "", false
		}
		source, ok = found, true
	}
	return source, ok
}

// copiedFrom reports whether a title of four words or more comes from untrusted
// text. Once some of that text is forgotten, any such title may.
func (t Tracker) copiedFrom(title string) (source string, ok bool) {
	title = normal.Fold(title).Text
	halves := 0 // a Chinese word has about two characters
	for tok := range tokens(title) {
		if halves += 2; tok.kind == character {
			halves--
		}
	}
	if halves < 2*phraseWords || t.userSaid(title) {
		return "", false
	}
	source, ok = t.phrasesIn(title)
	return source, ok || t.table(seen).lost
}

// phrasesIn reports whether most of the text's phrases were seen.
func (t Tracker) phrasesIn(text string) (source string, ok bool) {
	var w window
	balance := 0
	for tok := range tokens(text) {
		if !w.push(tok.value()) {
			continue
		}
		if found, has := t.table(seen).find(t.short(phraseSpace, w.words[:]...)); has {
			source = found
			balance++
		} else {
			balance--
		}
	}
	if balance <= 0 {
		return "", false
	}
	return source, true
}
