package sensitive

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"unicode/utf8"
)

// Pattern is a form that the policy adds.
type Pattern struct {
	Type string
	// Expression is RE2. If it has a group named value, only that is the value.
	Expression string
}

type pattern struct {
	kind  string
	whole *regexp.Regexp
	// behind matches after one character, so that \b and ^ see what came before.
	// It is nil if the expression has neither.
	behind *regexp.Regexp
	// unfinished matches an end of the text that more text could turn into a match, or a longer one.
	unfinished *regexp.Regexp
	// value is the index of the group that is the value.
	value int
}

func compile(p Pattern) (pattern, error) {
	tree, err := syntax.Parse("(?m)"+p.Expression, syntax.Perl)
	if err != nil {
		return pattern{}, err
	}
	c := pattern{kind: p.Type}
	if c.whole, err = regexp.Compile(tree.String()); err != nil {
		return pattern{}, err
	}
	if c.whole.MatchString("") {
		return pattern{}, errors.New("the pattern matches empty text")
	}
	c.value = max(0, c.whole.SubexpIndex("value"))
	if looksAround(tree) {
		if c.behind, err = regexp.Compile(`(?s:.)(` + tree.String() + `)`); err != nil {
			return pattern{}, err
		}
	}
	c.unfinished, err = regexp.Compile(`(?:` + prefixes(tree.Simplify()).String() + `)\z`)
	return c, err
}

func looksAround(re *syntax.Regexp) bool {
	for _, sub := range re.Sub {
		if looksAround(sub) {
			return true
		}
	}
	return re.Op >= syntax.OpBeginLine && re.Op <= syntax.OpNoWordBoundary
}

// prefixes returns an expression that, before the end of the text, matches every
// prefix of what re matches: each character may be the end of the text instead.
func prefixes(re *syntax.Regexp) *syntax.Regexp {
	orEnd := func(re *syntax.Regexp) *syntax.Regexp {
		return &syntax.Regexp{Op: syntax.OpAlternate, Sub: []*syntax.Regexp{re, {Op: syntax.OpEndText}}}
	}
	switch {
	case re.Op == syntax.OpLiteral:
		all := &syntax.Regexp{Op: syntax.OpConcat}
		for _, r := range re.Rune {
			all.Sub = append(all.Sub, orEnd(&syntax.Regexp{Op: syntax.OpLiteral, Flags: re.Flags, Rune: []rune{r}}))
		}
		return all
	case len(re.Sub) == 0 && looksAround(re):
		return &syntax.Regexp{Op: syntax.OpEmptyMatch}
	case len(re.Sub) == 0:
		return orEnd(re)
	case re.Op == syntax.OpCapture:
		return prefixes(re.Sub[0])
	}
	changed := &syntax.Regexp{Op: re.Op, Flags: re.Flags}
	for _, sub := range re.Sub {
		changed.Sub = append(changed.Sub, prefixes(sub))
	}
	return changed
}

// find appends the matches in text that no further text can change, and returns
// how far it got. before is the character before text, if there is one.
func (p *pattern) find(text, before string, last bool, found []Match) ([]Match, int) {
	settled := -1
	text = before + text
	for i := len(before); ; {
		if last {
			settled = len(text)
		} else if settled < i {
			settled = i + p.unfinished.FindStringIndex(text[i:])[0]
		}
		m := p.next(text, i)
		if m == nil || m[0] >= settled {
			return found, settled - len(before)
		}
		if start, end := m[2*p.value], m[2*p.value+1]; start < end {
			found = append(found, Match{Type: p.kind, Rule: "pattern", Start: start - len(before), End: end - len(before)})
		}
		if i = m[1]; i == m[0] {
			_, size := utf8.DecodeRuneInString(text[i:])
			i += size
		}
	}
}

// next returns the offsets of the groups of the first match from i on.
func (p *pattern) next(text string, i int) (m []int) {
	if p.behind == nil || i == 0 {
		m = p.whole.FindStringSubmatchIndex(text[i:])
	} else {
		_, size := utf8.DecodeLastRuneInString(text[:i])
		i -= size
		if m = p.behind.FindStringSubmatchIndex(text[i:]); m != nil {
			m = m[2:]
		}
	}
	for k := range m {
		m[k] += i
	}
	return m
}
