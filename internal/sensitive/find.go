package sensitive

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/interlock-guard/interlock/internal/normal"
	"github.com/interlock-guard/interlock/internal/sieve"
)

// Finder finds the built-in types and those of a policy. It is safe for concurrent use.
type Finder struct {
	types    []string
	patterns []pattern
	// fields gives the type of a field's value by the field's key.
	fields map[string]string
	// wideFields are the fields whose names are in a script that has no spaces.
	wideFields []wideField
}

type wideField struct{ name, kind string }

// Config is what a policy adds.
type Config struct {
	Patterns []Pattern
	// Fields gives the type of a field's values by its name.
	Fields map[string]string
	// OtherTypes are found elsewhere. The finder only knows their stand-ins.
	OtherTypes []string
}

// New returns a finder, or says which pattern is wrong.
func New(cfg Config) (*Finder, error) {
	f := &Finder{types: slices.Concat(builtIn, cfg.OtherTypes), fields: map[string]string{}}
	for i, p := range cfg.Patterns {
		compiled, err := compile(p)
		if err != nil {
			return nil, fmt.Errorf("patterns[%d]: %w", i, err)
		}
		f.patterns, f.types = append(f.patterns, compiled), append(f.types, p.Type)
	}
	for name, kind := range cfg.Fields {
		if name != "" && name[0] >= 0xE0 {
			f.wideFields = append(f.wideFields, wideField{name, kind})
		}
		f.fields[string(appendFieldKey(nil, name))], f.types = kind, append(f.types, kind)
	}
	slices.Sort(f.types)
	f.types = slices.Compact(f.types)
	return f, nil
}

var standard = &Finder{types: builtIn}

// Find returns the values of the built-in types in text, sorted and not overlapping.
func Find(text string) []Match { return standard.Find(text) }

// Types lists the types that the finder reports.
func (f *Finder) Types() []string { return f.types }

// Field returns the type that the policy gives to the values of a field, if any.
// Case and the marks between words do not matter.
func (f *Finder) Field(name string) string {
	if len(f.fields) == 0 {
		return ""
	}
	return f.listedField(name)
}

// listedField stands apart so that Field is inlined: most policies list none.
func (f *Finder) listedField(name string) string {
	var buf [64]byte
	return f.fields[string(appendFieldKey(buf[:0], name))]
}

func appendFieldKey(key []byte, name string) []byte {
	for _, c := range []byte(name) {
		if classes[c]&upper != 0 {
			c |= 0x20
		}
		if classes[c]&(joiner|blank) == 0 {
			key = append(key, c)
		}
	}
	return key
}

func (f *Finder) signs() *sieve.Sieve {
	if len(f.fields) > 0 {
		return signsWithFields()
	}
	return signs()
}

// Find returns the sensitive values in text, sorted and not overlapping.
func (f *Finder) Find(text string) []Match {
	var p Progress
	found, _ := f.Continue(&p, text, true)
	return found
}

// InField starts p on the search of a named field's value, as in JSON. The name
// counts as context, and one such as "password" makes the whole value a finding.
func (f *Finder) InField(p *Progress, name, value string) {
	name = name[max(0, len(name)-maxToken):]
	s := f.scanner(value)
	var r reading
	if name != "" && name[0] >= 0xE0 {
		s.S = name
		s.walk(0, len(name))
		s.S, s.found = value, nil
		if s.Cue.namesSecret() && s.Age == adjacent {
			r = reading{role: telling, secret: s.Cue, lastly: true}
		}
	} else {
		r, _ = s.readWords(name)
	}
	p.Context = s.Context
	if kind, cue := s.fieldOf(name, r); kind != "" || cue != noCue {
		s.wholeValue(0, len(value), field{kind: kind, cue: cue, rule: "field"})
		p.Pending = s.found
	}
}

// Progress is where the search of a text that comes in pieces stands. Its offsets
// are into the text that the next call of [Finder.Continue] gets.
type Progress struct {
	Context  Context           `json:"c,omitzero"`
	Plain    int               `json:"p,omitzero"`
	Encoded  int               `json:"e,omitzero"`
	Patterns []patternProgress `json:"r,omitempty"`
	// Pending are matches that one not yet found could overlap.
	Pending []Match `json:"m,omitempty"`
}

type patternProgress struct {
	At     int    `json:"a,omitzero"`
	Before string `json:"b,omitzero"`
}

// Continue searches text, which must end at the end of a character. Nothing that
// follows can change the matches in text[:settled], which it returns. Unless this
// is the last piece, the next call gets text[settled:] with the new piece after it.
func (f *Finder) Continue(p *Progress, text string, last bool) (found []Match, settled int) {
	if last && len(p.Pending)+len(f.patterns) == 0 && p.Context.Cue <= cueVersion && isInert(text) {
		return nil, len(text)
	}
	view, viewAt := normal.Fold(text[p.Plain:]), p.Plain
	s := f.scanner(view.Text)
	s.Context, s.found = p.Context, p.Pending
	known := len(s.found)
	reached := s.scan(last)
	found, p.Context, p.Plain = s.found, s.Context, unfold(view, viewAt, reached, s.found[known:])

	known = len(found)
	found, reached = f.encoded(text[p.Encoded:], last, found)
	shift(found[known:], p.Encoded)
	p.Encoded += reached
	settled = min(p.Plain, p.Encoded)

	if len(p.Patterns) != len(f.patterns) {
		p.Patterns = make([]patternProgress, len(f.patterns))
	}
	for i := range f.patterns {
		at := &p.Patterns[i]
		if at.At != viewAt {
			view, viewAt = normal.Fold(text[at.At:]), at.At
		}
		known = len(found)
		if found, reached = f.patterns[i].find(view.Text, at.Before, last, found); reached > 0 {
			_, size := utf8.DecodeLastRuneInString(view.Text[:reached])
			at.Before = strings.ToValidUTF8(view.Text[reached-size:reached], "\uFFFD")
		}
		at.At = unfold(view, viewAt, reached, found[known:])
		settled = min(settled, at.At)
	}

	found, p.Pending, settled = merge(found, settled)
	shift(p.Pending, -settled)
	p.Plain, p.Encoded = p.Plain-settled, p.Encoded-settled
	for i := range p.Patterns {
		p.Patterns[i].At -= settled
	}
	return found, settled
}

// isInert knows short names and numbers, which are most of the strings in JSON.
func isInert(text string) bool {
	return len(text) < minDigits && only(text, digit|dot) || len(text) < normal.MinEncoded && only(text, letter|underscore)
}

// unfold maps matches, and the offset reached, from the view of text[at:] to the text.
func unfold(view normal.View, at, reached int, matches []Match) int {
	for i := range matches {
		m := &matches[i]
		m.Start, m.End = view.Origin(m.Start, m.End)
	}
	shift(matches, at)
	reached, _ = view.Origin(reached, reached)
	return at + reached
}

func shift(matches []Match, by int) {
	for i := range matches {
		matches[i].Start += by
		matches[i].End += by
	}
}
