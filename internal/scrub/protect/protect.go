// Package protect notices when replies give away a protected text, at once or
// piece by piece. It compares letters and digits only, so case, spacing and
// punctuation disguise nothing.
package protect

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/interlock-guard/interlock/internal/normal"
)

// Sizes are in bytes of letters and digits; a Chinese character has three.
const (
	// pieceSize is the shortest quotation that counts: three or four words.
	pieceSize = 16
	// canaryPiece is the same for a canary, all of which must come out.
	canaryPiece = 4
	shortest    = 8
	// By default a quarter of a text may come out, within these bounds.
	leastAllowance = 48
	mostAllowance  = 240
)

// Text is a text that must not reach users.
type Text struct {
	Name string `json:"name"`
	Text string `json:"text"`
	// MaxShare is how much of it a session may see before its output is stopped.
	MaxShare float64 `json:"max_share,omitzero"`
}

// Revealed says, for each protected text, which of its pieces a session has seen. It holds no text.
type Revealed map[string][]byte

// With returns the union of two, and changes neither.
func (r Revealed) With(other Revealed) Revealed {
	if len(other) == 0 {
		return r
	}
	union := Revealed{}
	for _, part := range []Revealed{r, other} {
		for id, bits := range part {
			all := make([]byte, max(len(bits), len(union[id])))
			copy(all, union[id])
			for i, b := range bits {
				all[i] |= b
			}
			union[id] = all
		}
	}
	return union
}

// Guard watches for a set of texts. It is safe for concurrent use.
type Guard struct{ texts []*watched }

type watched struct {
	name, id, letters string
	piece, limit      int
	// starts gives the places of each piece, and filter rules most others out by their first bytes.
	starts map[string][]int
	filter [1 << 10]uint64
}

// New returns a guard for texts and canaries.
func New(texts []Text, canaries []string) (*Guard, error) {
	g := &Guard{}
	for i, t := range texts {
		w := watch(t.Name, t.Text, pieceSize)
		if w == nil {
			return nil, fmt.Errorf("protected[%d]: the text needs %d letters or digits or more", i, shortest)
		}
		w.limit = min(len(w.letters), max(leastAllowance, min(len(w.letters)/4, mostAllowance)))
		if t.MaxShare > 0 {
			w.limit = int(t.MaxShare * float64(len(w.letters)))
		}
		g.texts = append(g.texts, w)
	}
	for i, canary := range canaries {
		w := watch("canary", canary, canaryPiece)
		if w == nil {
			return nil, fmt.Errorf("canaries[%d]: a canary needs %d letters or digits or more", i, shortest)
		}
		g.texts = append(g.texts, w)
	}
	return g, nil
}

func watch(name, text string, piece int) *watched {
	letters := string(appendLetters(nil, normal.Fold(text).Text))
	if len(letters) < shortest {
		return nil
	}
	// The id changes with the text, and is too short to give it away.
	sum := sha256.Sum256([]byte(letters))
	w := &watched{
		name: name, id: name + "." + hex.EncodeToString(sum[:2]), letters: letters,
		piece: min(piece, len(letters)), limit: len(letters), starts: map[string][]int{},
	}
	for i := 0; i+w.piece <= len(letters); i++ {
		piece := letters[i : i+w.piece]
		w.starts[piece] = append(w.starts[piece], i)
		slot := slotOf([]byte(piece))
		w.filter[slot/64] |= 1 << (slot % 64)
	}
	return w
}

func slotOf(piece []byte) uint32 {
	return (binary.LittleEndian.Uint32(piece)*0x9E3779B1 + binary.LittleEndian.Uint32(piece[len(piece)-4:])) * 0x85EBCA6B >> 16
}

func appendLetters(letters []byte, folded string) []byte {
	for _, r := range folded {
		switch {
		case r >= 'a' && r <= 'z' || r >= '0' && r <= '9':
			letters = append(letters, byte(r))
		case r > '@' && unicode.IsLetter(r):
			letters = utf8.AppendRune(letters, unicode.ToLower(r))
		}
	}
	return letters
}

// Check returns what text adds to what was revealed before, and the name of a
// protected text that it quotes past its limit.
func (g *Guard) Check(before Revealed, text string) (added Revealed, leaked string) {
	if len(g.texts) == 0 {
		return nil, ""
	}
	view := normal.Fold(text)
	letters := appendLetters(make([]byte, 0, len(view.Text)), view.Text)
	for _, layer := range normal.Layers(text, view) {
		letters = appendLetters(append(letters, 0), layer.Text)
	}
	for _, w := range g.texts {
		seen := w.mark(before[w.id], letters)
		if seen == nil {
			continue
		}
		if !slices.Equal(seen, before[w.id]) {
			added = added.With(Revealed{w.id: seen})
		}
		if leaked == "" && w.covered(seen) >= w.limit {
			leaked = w.name
		}
	}
	return added, leaked
}

// mark returns the pieces seen before and those in letters, or nil if letters hold none.
func (w *watched) mark(before, letters []byte) (seen []byte) {
	for i := 0; i+w.piece <= len(letters); i++ {
		piece := letters[i : i+w.piece]
		if slot := slotOf(piece); w.filter[slot/64]>>(slot%64)&1 == 0 {
			continue
		}
		for _, start := range w.starts[string(piece)] {
			if seen == nil {
				seen = make([]byte, len(w.letters)/8+1)
				copy(seen, before)
			}
			if seen[start/8]>>(start%8)&1 != 0 {
				break // and so are its other places
			}
			seen[start/8] |= 1 << (start % 8)
		}
	}
	return seen
}

// covered returns how much of the text the pieces cover.
func (w *watched) covered(seen []byte) (size int) {
	end := 0
	for start := range len(w.letters) {
		if seen[start/8]>>(start%8)&1 != 0 {
			size += start + w.piece - max(start, end)
			end = start + w.piece
		}
	}
	return size
}

// Settled returns where the end of text starts that could be the start of a longer quotation.
func (g *Guard) Settled(text string) int {
	settled, tail := len(text), ""
	for i := len(text); i > 0 && len(g.texts) > 0 && len(tail) <= mostAllowance; {
		_, size := utf8.DecodeLastRuneInString(text[:i])
		i -= size
		letters := appendLetters(nil, normal.Fold(text[i:i+size]).Text)
		if len(letters) == 0 {
			continue
		}
		tail = string(letters) + tail
		if !slices.ContainsFunc(g.texts, func(w *watched) bool { return strings.Contains(w.letters, tail) }) {
			break
		}
		settled = i
	}
	return settled
}
