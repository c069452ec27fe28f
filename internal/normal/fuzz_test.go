package normal_test

import (
	"bytes"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/internal/normal"
)

func FuzzNormal(f *testing.F) {
	for _, seed := range []string{
		"ｉg\u200bnоre ﬁ１\xff", b64("ａ%41" + shifted("hidden words", 0xE0000)), `&#x41;\ud83d\ude00\x41%e4%b8`,
		`<p hidden><p></p><!--`, `{"a\"":[1,"\\"]}`,
	} {
		f.Add(seed, uint(3))
	}
	f.Fuzz(func(t *testing.T, s string, cut uint) {
		inside := func(start, end int) {
			if start < 0 || start >= end || end > len(s) {
				t.Fatalf("[%d:%d] is no part of %q", start, end, s)
			}
		}
		v := normal.Fold(s)
		for i := range len(v.Text) {
			inside(v.Origin(i, i+1))
		}
		if utf8.ValidString(s) {
			if again := normal.Fold(v.Text).Text; again != v.Text {
				t.Fatalf("folding twice gives %q, once %q", again, v.Text)
			}
			if i := int(cut % uint(len(s)+1)); utf8.ValidString(s[:i]) && normal.Fold(s[:i]).Text+normal.Fold(s[i:]).Text != v.Text {
				t.Fatalf("folding %q in two pieces at %d differs", s, i)
			}
		}
		for _, l := range normal.Layers(s, v) {
			if l.Text != "" {
				inside(l.Origin(0, len(l.Text)))
			}
		}
		for _, span := range normal.Hidden(s) {
			inside(span.Start, span.End)
		}
		changed, err := normal.Rewrite([]byte(s), func(str normal.String) string { return str.Text + `"` })
		if err == nil && !jsontext.Value(bytes.Clone(changed)).IsValid(jsontext.AllowDuplicateNames(true)) {
			t.Fatalf("rewriting %q gives %q", s, changed)
		}
	})
}

func TestEveryRuneFoldsForGood(t *testing.T) {
	for r := range rune(utf8.MaxRune + 1) {
		if to, changed := normal.FoldRune(r); changed && normal.Fold(to).Text != to {
			t.Errorf("%U folds to %q, and that to %q", r, to, normal.Fold(to).Text)
		}
	}
}
