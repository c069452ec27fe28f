package sensitive

import (
	"slices"
	"strings"
	"sync"

	"github.com/interlock-guard/interlock/internal/sieve"
)

// A sign is how the text looks where a step can find a value, or set an urgent
// cue, with no such cue before it. Each lies inside that step's token or at
// its edge. A new form of value needs a sign, or the skim passes over it.
var (
	signs           = sync.OnceValue(func() *sieve.Sieve { return sieve.New(builtInSigns()) })
	signsWithFields = sync.OnceValue(func() *sieve.Sieve { return sieve.New(append(builtInSigns(), fieldSigns()...)) })
)

func builtInSigns() []sieve.Pattern { return slices.Concat(formSigns(), keySigns(), wordSigns()) }

var (
	anyByte = except(0)
	// beforeToken includes the letters of \n, \r and \t.
	beforeToken = except(alnum) + "nrt"
)

func formSigns() []sieve.Pattern {
	digits, hex, letters, capitals := members(digit), members(hexDigit), members(letter), members(upper)
	inFigure, inIBAN := digits+" -./()+", members(alnum)+" -"
	all := []sieve.Pattern{
		then(sieve.Pattern{except(digit), digits}, minDigits-1, inFigure),
		then(sieve.Pattern{anyByte, "(+", digits + "(+"}, minDigits-2, inFigure),
		then(sieve.Pattern{beforeToken, letters, letters, digits, digits}, 3, inIBAN),
		{beforeToken, hex, hex, hex, hex, ":", hex + ":"},
		then(sieve.Pattern{hex, ":"}, 6, hex+":"),
		{members(tokenByte), "@", members(tokenByte)},
		{anyByte, "[", capitals},
	}
	for _, mark := range slices.Concat(credentialOptions, schemeMarks, []string{armorStart, botTokenMark}) {
		all = append(all, spelled(anyByte, mark))
	}
	for _, province := range provinces {
		all = append(all, append(spelled(anyByte, string(province)), capitals))
	}
	return all
}

func keySigns() (all []sieve.Pattern) {
	for _, form := range keyForms {
		for prefix := range strings.FieldsSeq(form.prefixes) {
			all = append(all, spelled(beforeToken, prefix))
		}
	}
	return all
}

func wordSigns() (all []sieve.Pattern) {
	afterWord := except(lower)
	for m, list := range vocabulary {
		if !m.cue.isUrgent() {
			continue
		}
		for text := range strings.FieldsSeq(list) {
			if text[0] >= 0xE0 {
				all = append(all, spelled(anyByte, text))
				continue
			}
			// A phrase is known by one of its words, and "id" is too common to be it.
			word, second, isPhrase := strings.Cut(text, "+")
			if isPhrase && (lookUp(second).cue.isUrgent() || len(word) <= len("id")) {
				word = second
			}
			// A capital starts a word wherever it stands.
			small, capital := inAnyCase(except(letter)+"nrt", word), inAnyCase(anyByte, word)
			capital[1] = strings.ToUpper(word[:1])
			all = append(all, append(small, afterWord), append(capital, afterWord))
		}
	}
	for _, ending := range gluedEndings {
		all = append(all, append(inAnyCase(anyByte, ending), except(alnum)))
	}
	return all
}

// fieldSigns are the ends of names that a value may follow.
func fieldSigns() []sieve.Pattern {
	const sign = ":=>"
	last, gap := members(wordByte|trailing), members(closer|blank)
	return []sieve.Pattern{{anyByte, last, sign}, {anyByte, last, gap, gap + sign}}
}

// spelled is the pattern of text after one of the bytes in before.
func spelled(before, text string) sieve.Pattern {
	p := sieve.Pattern{before}
	for i := range len(text) {
		p = append(p, text[i:i+1])
	}
	return p
}

// inAnyCase is like [spelled] for a word. The cases of a Latin letter differ in one bit of its last byte.
func inAnyCase(before, word string) sieve.Pattern {
	p := spelled(before, word)
	for i, c := range []byte(word) {
		if classes[c]&(letter|trailing) != 0 {
			p[i+1] += string([]byte{c ^ 0x20})
		}
	}
	return p
}

// then adds n places for the bytes in set.
func then(p sieve.Pattern, n int, set string) sieve.Pattern {
	return append(p, slices.Repeat([]string{set}, n)...)
}
