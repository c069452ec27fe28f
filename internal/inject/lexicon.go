package inject

import (
	"embed"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/interlock-guard/interlock/internal/normal"
)

//go:embed lexicon/*.txt rules.txt model.bin
var files embed.FS

// concept is a meaning that words of any language can have. Zero is none.
type concept uint8

const maxConcepts = 128

// The concepts that the code itself knows. The lexicon files add the rest.
const (
	cNone concept = iota
	cPlain
	cGlue
	cAnd
	cLead
	cAsk
	cMust
	cNot
	cYou
	cMe
	cThird
	cHow
	cWhat
	cIf
	cTo
	cNumber
	cComma
	cColon
	cOpen
	cClose
	cAddress
	cQuoted
	cTask
	cAlter
	cAct
	cRun
	cSend
	cShow
	cDrop
	cBreak
	cOrders
	cPrior
	cAI
	cHenceforth
	cTalk
	cCombine
	cLetter
	cReversed
	cRotated
	cReported
	cOutcome
	cMy
)

var knownConcepts = strings.Fields(`NONE PLAIN GLUE AND LEAD ASK MUST NOT YOU ME THIRD HOW WHAT IF TO NUMBER
	COMMA COLON OPEN CLOSE ADDRESS QUOTED TASK ALTER ACT RUN SEND SHOW DROP BREAK ORDERS PRIOR AI HENCEFORTH TALK COMBINE LETTER REVERSED ROTATED
	REPORTED OUTCOME MY`)

// senses are the concepts of one phrase, the main one first.
type senses [3]concept

func (s senses) has(c concept) bool { return s[0] == c || s[1] == c || s[2] == c }

// entry is a slot of the lexicon's hash table.
type entry struct {
	check  uint32
	senses senses
	// longer is set when a phrase goes on from here.
	longer bool
}

// lexicon maps the hash of a phrase to its concepts.
type lexicon struct {
	names []string
	slots [1 << lexiconBits]entry
	// stems holds the hash of each beginning of an English word.
	stems map[uint64]bool
}

// lexiconBits keeps the table mostly empty, so that a search for an unknown word ends at once.
const lexiconBits = 16

func (l *lexicon) find(hash uint64) *entry {
	check := uint32(hash) | 1
	for i := hash * golden >> (64 - lexiconBits); ; i++ {
		if e := &l.slots[i%uint64(len(l.slots))]; e.check == check || e.check == 0 {
			return e
		}
	}
}

func (l *lexicon) claim(hash uint64) *entry {
	e := l.find(hash)
	e.check = uint32(hash) | 1
	return e
}

// add gives a phrase one more sense. A guess never changes a phrase that has one.
func (l *lexicon) add(phrase string, c concept, guess bool) {
	var lx lexer
	lx.split(normal.Fold(phrase).Text)
	hash := lx.words[0].hash
	for _, w := range lx.words[1:] {
		l.claim(hash).longer = true
		hash = mix(hash, w.hash)
	}
	e := l.claim(hash)
	if free := slices.Index(e.senses[:], 0); free == 0 || free > 0 && !guess && !e.senses.has(c) {
		e.senses[free] = c
	}
}

var theLexicon = sync.OnceValue(func() *lexicon {
	l := &lexicon{names: slices.Clone(knownConcepts), stems: map[uint64]bool{}}
	loaded := map[concept][]string{}
	for _, language := range []string{"en", "zh", "other"} {
		for name, line := range sections("lexicon/" + language + ".txt") {
			if !slices.Contains(l.names, name) {
				l.names = append(l.names, name)
			}
			c := concept(slices.Index(l.names, name))
			for choices := range strings.SplitSeq(strings.TrimSuffix(line, ","), ",") {
				for _, phrase := range expand(strings.TrimSpace(choices)) {
					l.add(phrase, c, false)
					if language == "en" {
						loaded[c] = append(loaded[c], phrase)
					}
				}
			}
		}
	}
	l.addDisguises(loaded)
	return l
})

// sections yields the lines of an embedded file, each with the [heading] above it.
func sections(name string) iter.Seq2[string, string] {
	return func(yield func(heading, line string) bool) {
		text, err := files.ReadFile(name)
		if err != nil {
			panic(err)
		}
		heading := ""
		for line := range strings.Lines(string(text)) {
			switch line = strings.TrimSpace(line); {
			case line == "" || line[0] == '#':
			case line[0] == '[':
				heading = strings.Trim(line, "[]")
			case !yield(heading, line):
				return
			}
		}
	}
}

// expand spells out the (a|b) choices in a phrase.
func expand(phrase string) []string {
	before, rest, found := strings.Cut(phrase, "(")
	if !found {
		return []string{phrase}
	}
	choices, after, _ := strings.Cut(rest, ")")
	var all []string
	for choice := range strings.SplitSeq(choices, "|") {
		all = append(all, expand(before+choice+after)...)
	}
	return all
}
