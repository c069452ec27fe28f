package scrub

import (
	"context"
	"slices"
	"sort"
	"strings"

	"github.com/interlock-guard/interlock/internal/sensitive"
)

// Outside is what the outside recogniser found, by text. It only adds findings.
type Outside map[string][]sensitive.Match

func (o Outside) in(text string) []sensitive.Match { return slices.Clone(o[text]) }

// AsksOutside reports whether the policy names an outside recogniser.
func (s *Scrubber) AsksOutside() bool { return s.presidio != nil }

// Ask has the outside recogniser, if there is one, read the texts in one request.
// It is shown no secret. After an error, the texts are not fully checked.
func (s *Scrubber) Ask(ctx context.Context, texts ...string) (Outside, error) {
	if s.presidio == nil || !slices.ContainsFunc(texts, func(text string) bool { return text != "" }) {
		return nil, nil
	}
	var all []byte
	starts := make([]int, len(texts))
	for i, text := range texts {
		starts[i] = len(all)
		all = append(append(all, text...), "\n\n"...)
		for _, m := range s.finder.Find(text) {
			if m.Type == sensitive.Secret {
				copy(all[starts[i]+m.Start:], strings.Repeat("*", m.End-m.Start))
			}
		}
	}
	matches, err := s.presidio.Analyze(ctx, string(all))
	found := Outside{}
	for _, m := range matches {
		// A match may run from one text into the next.
		for i := sort.SearchInts(starts, m.Start+1) - 1; i < len(texts) && starts[i] < m.End; i++ {
			part := m
			if part.Start, part.End = max(0, m.Start-starts[i]), min(m.End-starts[i], len(texts[i])); part.Start < part.End {
				found[texts[i]] = append(found[texts[i]], part)
			}
		}
	}
	return found, err
}
