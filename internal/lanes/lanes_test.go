package lanes_test

import (
	"strings"
	"testing"

	"github.com/interlock-guard/interlock/internal/lanes"
)

func TestOtherFindsTheOneThatDiffers(t *testing.T) {
	for c := range 256 {
		for other := range 256 {
			text, at := []byte(strings.Repeat(string([]byte{byte(c)}), lanes.Size)), other%lanes.Size
			text[at] = byte(other)
			want := lanes.Set(0x80) << (8 * at)
			if c == other {
				want, at = 0, lanes.Size
			}
			if got := lanes.At(string(text), 0).Other(byte(c)); got != want || got.First() != at {
				t.Fatalf("%q: other than %#x is %#x", text, c, got)
			}
		}
	}
}

func TestSkipASCII(t *testing.T) {
	for size := range 100 {
		ascii := strings.Repeat("\x7F", size)
		for _, rest := range []string{"", "\x80", "é" + ascii} {
			if got := lanes.SkipASCII("é"+ascii+rest, len("é")); got != len("é")+size {
				t.Fatalf("%d bytes before %q: stopped at %d", size, rest, got)
			}
		}
	}
}
