package lanes_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/interlock-guard/interlock/internal/lanes"
)

func TestWithinEqualsALoop(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := make([]byte, 1+lanes.Size)
	for range 100_000 {
		for i := range text {
			text[i] = byte(random.Uint32())
		}
		first := byte(random.Uint32())
		last := first | byte(random.IntN(0x80))
		set := lanes.At(string(text), 1).Within(first, last)
		for want, set := range map[bool]lanes.Set{true: set, false: set.Not()} {
			i := slices.IndexFunc(text[1:], func(c byte) bool { return (first <= c && c <= last) == want })
			if i < 0 {
				i = lanes.Size
			}
			end := lanes.Size
			for end > 0 && (first <= text[end] && text[end] <= last) != want {
				end--
			}
			if got := set.Last(); got != end-1 {
				t.Fatalf("%x within %x to %x is last %t at %d, want %d", text[1:], first, last, want, got, end-1)
			}
			if got := set.First(); got != i {
				t.Fatalf("%x within %x to %x is first %t at %d, want %d", text[1:], first, last, want, got, i)
			}
		}
	}
}
