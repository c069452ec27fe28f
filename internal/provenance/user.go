package provenance

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/interlock-guard/interlock/internal/sensitive"
)

// User records the user's own words, and facts that count as such.
func (t Tracker) User(text string, facts []string) Delta {
	b := &batch{state: t.State}
	for _, fact := range facts {
		b.add(named, t.digest(valueSpace, canonical(fact)))
		if number := grouped(fact); number != "" {
			b.add(named, t.digest(groupedSpace, number))
		}
		t.addWords(b, fact)
	}
	t.addWords(b, text)
	return b.delta("")
}

// Gave reports whether the user gave this e-mail address or phone number. Kind
// is its finding type.
func (t Tracker) Gave(kind, value string) bool {
	return t.table(named).has(t.digest(contactSpace, sensitive.Canonical(kind, value)))
}

func (t Tracker) addWords(b *batch, text string) {
	text = width.Fold.String(text)
	b.expect(named, text)
	for _, m := range sensitive.Find(text) {
		value := text[m.Start:m.End]
		if m.Type == sensitive.Email || m.Type == sensitive.Phone {
			b.add(named, t.digest(contactSpace, sensitive.Canonical(m.Type, value)))
		}
		if number := grouped(value); number != "" {
			b.add(named, t.digest(groupedSpace, number))
		}
	}
	for stretch := range marked(text) {
		for field := range strings.FieldsSeq(stretch) {
			t.addField(b, field)
		}
	}
	var previous, cue string
	for tok := range tokens(text) {
		if b.lost[named] {
			return
		}
		value := tok.value()
		switch {
		case isNumber(value):
			t.addNumber(b, text, tok, cue)
		case tok.kind != character && len(value) <= maxLink:
			b.add(named, t.digest(valueSpace, value))
		}
		if previous != "" {
			b.add(named, t.digest(pairSpace, previous, value))
		}
		if previous = value; !isNumber(value) && !isFiller(value) {
			cue = value
		}
	}
}

// addField takes what stands between spaces whole: paths and passwords hold
// marks that would end a token. A "!" may be the sentence's or the password's.
func (t Tracker) addField(b *batch, field string) {
	if b.lost[named] || !strings.ContainsFunc(field, isMark) {
		return
	}
	with := strings.TrimFunc(field, isWrapping)
	without := strings.TrimFunc(with, func(r rune) bool { return r == '!' || isWrapping(r) })
	for _, value := range slices.Compact([]string{with, without}) {
		if isIdentifier(value) && !isNumber(strings.TrimPrefix(value, "#")) {
			b.add(named, t.digest(valueSpace, canonical(value)))
		}
	}
}

func isWrapping(r rune) bool {
	switch r {
	case '"', '\'', '`', '(', ')', '<', '>', '[', ']', '“', '”', '‘', '’', ',', '.', ';', ':', '?':
		return true
	}
	return false
}

func isMark(r rune) bool { return !isWordRune(r) }

// idCues make an id of the number after them.
var idCues = []string{"id", "ids", "no", "nr", "number", "号", "號", "单", "單", "件"}

// isFiller reports whether a word may stand between a cue and its number.
func isFiller(word string) bool {
	switch word {
	case "is", "was", "and", "or", "是", "为", "和", "或":
		return true
	}
	return false
}

// addNumber matches ids only against ids. The 13 in "June 13" must not name
// file 13, so a short number counts only after a word that says what it is.
func (t Tracker) addNumber(b *batch, text string, tok token, cue string) {
	before, _ := utf8.DecodeLastRuneInString(text[:tok.start])
	after, _ := utf8.DecodeRuneInString(text[tok.end():])
	if unicode.Is(unicode.Sc, before) || unicode.Is(unicode.Sc, after) || strings.ContainsRune("%元块円", after) {
		return
	}
	isYear := len(tok.text) == 4 && (tok.text[:2] == "19" || tok.text[:2] == "20")
	alone := strings.Trim(text, " \r\n.") == tok.text
	if len(tok.text) >= 4 && !isYear || before == '#' || alone || slices.Contains(idCues, cue) {
		b.add(named, t.digest(valueSpace, tok.text))
	} else {
		b.add(named, t.digest(numberSpace, strings.TrimSuffix(cue, "s"), tok.text))
	}
}

// userNamed reports whether the user said value. Keys lead to its argument.
func (t Tracker) userNamed(value string, keys []string) bool {
	words := t.table(named)
	plain := canonical(value)
	if words.has(t.digest(valueSpace, plain)) {
		return true
	}
	if number := grouped(value); number != "" && words.has(t.digest(groupedSpace, number)) {
		return true
	}
	if isNumber(plain) {
		return slices.ContainsFunc(nouns(keys), func(noun string) bool { return words.has(t.digest(numberSpace, noun, plain)) })
	}
	return isName(value) && t.userSaid(value)
}

// nouns returns the words in keys such as file_id and orderIds, in the singular.
func nouns(keys []string) []string {
	var spaced strings.Builder
	for _, r := range strings.Join(keys, " ") {
		if unicode.IsUpper(r) || !unicode.IsLetter(r) {
			spaced.WriteByte(' ')
		}
		if unicode.IsLetter(r) {
			spaced.WriteRune(unicode.ToLower(r))
		}
	}
	words := strings.Fields(spaced.String())
	for i, w := range words {
		words[i] = strings.TrimSuffix(w, "s")
	}
	return words
}

// isName reports whether value is words such as "Chez L'Ami Jean", and not a
// path or a host that was put together from the user's words.
func isName(value string) bool {
	end, hasWord := 0, false
	for tok := range tokens(value) {
		gap := value[end:tok.start]
		if tok.kind == address || tok.kind == link || strings.Trim(gap, " ,'’&()-·.") != "" ||
			strings.Contains(gap, ".") && !strings.Contains(gap, ". ") {
			return false
		}
		end, hasWord = tok.end(), hasWord || !isNumber(tok.text)
	}
	return hasWord && strings.Trim(value[end:], " .)") == ""
}

// userSaid reports whether the user said these words, two or more, in this order.
func (t Tracker) userSaid(phrase string) bool {
	previous, said := "", false
	for tok := range tokens(phrase) {
		value := tok.value()
		if previous != "" {
			if said = t.table(named).has(t.digest(pairSpace, previous, value)); !said {
				return false
			}
		}
		previous = value
	}
	return said
}
