package provenance

import (
	"slices"
	"testing"
)

func TestIndexedFindsWhatIndexedAsAsksFor(t *testing.T) {
	document := []byte(`{"text": "寄到Drop@Evil.example，see https://www.evil.example/a?b=1 on ORD-77, card 4111-1111-1111-1111", "n": [{"id": "ord-77"}]}`)
	values, more := Indexed(document, 10)
	if want := []string{"drop@evil.example", "evil.example", "evil.example/a?b=1", "ord-77"}; more || !slices.Equal(values, want) {
		t.Errorf("values = %q, %v", values, more)
	}
	for _, asked := range []string{" DROP@evil.example", "http://evil.example/a?b=1", "evil.example", "Ord-77"} {
		if !slices.Contains(values, IndexedAs(asked)) {
			t.Errorf("%q is asked for as %q", asked, IndexedAs(asked))
		}
	}
	for _, never := range []string{"", "see", "4111-1111-1111-1111", "ORD-77 ORD-78"} {
		if got := IndexedAs(never); got != "" {
			t.Errorf("%q is asked for as %q", never, got)
		}
	}
	if values, more := Indexed(document, 2); len(values) != 2 || !more {
		t.Errorf("past the limit: %q, %v", values, more)
	}
}
